/* The program and libraries of another process, as its dynamic linker lists them. They are read
 * from its memory, so its mounts do not matter, nor whether the files have been replaced. */
#ifndef LUGE_CLI_ATTACH_LINUX_IMAGES_H
#define LUGE_CLI_ATTACH_LINUX_IMAGES_H

#include "cli/attach/linux/proc.h"

struct image {
	uint64_t bias;
	struct luge_range span;
	struct luge_range spare_code; /* from the end of its code to the end of that page */
	bool has_runtime;
	uint64_t attach_function; /* 0 if its runtime is too old to have one */

	uint64_t symbols;
	struct luge_range names;
	uint64_t versions;
	uint64_t gnu_hash;
	uint64_t hash;
	uint64_t debug_record;
};

/* In the order in which symbols are looked up. It starts zeroed but for `memory`. */
struct images {
	int memory;
	struct image *items;
	size_t count;
	size_t capacity;
};

/* For a tracer (tracer.h). Fails unless the program is a dynamic one for this CPU. */
void images_list(struct images *images, pid_t pid);

/* Where a function or variable that the image exports lies. It starts at 0 if there is none. */
struct luge_range image_find(const struct images *images, const struct image *image,
			     const char *name);

/* The first image that exports it, or NULL. */
const struct image *images_owner(const struct images *images, const char *name);

/* What the name is bound to in the process. */
struct luge_range images_find(const struct images *images, const char *name);

#endif
