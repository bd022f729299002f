/* A Mach-O file in memory. It shares nothing with luge's own reader, and trusts the linker. */
#ifndef LOADER_IMAGE_H
#define LOADER_IMAGE_H

#include "loader.h"

#include <limits.h>

enum { MOST_SEGMENTS = 8, MOST_LIBRARIES = 8 };

struct segment {
	uint32_t command, command_size;
	char name[16];
	uint64_t address, size, offset, file_size;
	int32_t widest_protection, protection;
	uint32_t section_count, flags;
};

struct section {
	char name[16], segment_name[16];
	uint64_t address, size;
	uint32_t offset, alignment, relocations, relocation_count, flags, reserved[3];
};

struct stretch {
	uint8_t *start;
	size_t size;
};

struct image {
	char path[PATH_MAX];
	struct stretch file;
	struct stretch memory; /* begins with the header */
	uintptr_t slide;
	const struct segment *segments[MOST_SEGMENTS];
	size_t segment_count;
	const char *library_names[MOST_LIBRARIES];
	size_t library_count;
	const char *run_path;
	struct stretch rebases, binds, lazy_binds;
	const struct symbol *symbols;
	size_t symbol_count;
	const char *strings;
	void *entry;
	struct stretch initialisers;
	struct stretch thread_variables; /* their descriptors */
	struct stretch thread_template;  /* their first values */

	/* dyld.c's own. A library is NULL if it is libSystem. */
	struct image *libraries[MOST_LIBRARIES];
	unsigned users;
	bool is_initialised;
};

/* Copies the file at image->path to `place`, writable, and fills in the rest. */
void image_map(struct image *image, uintptr_t place);
void image_protect(const struct image *image);
void image_unmap(const struct image *image);

/* `name` has its leading underscore. Returns NULL if the image does not export it. */
void *image_export(const struct image *image, const char *name);

/* In fixups.c. `library` counts from 1, and is 0 or less for a search of every image. */
typedef void *resolver(const struct image *image, int library, const char *name);
void image_fix_up(const struct image *image, resolver *resolve);

/* In thread_storage.c. */
void image_link_thread_variables(struct image *image);

#endif
