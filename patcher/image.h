/* The executable and libraries loaded in this process; one implementation for each OS. */
#ifndef LUGE_PATCHER_IMAGE_H
#define LUGE_PATCHER_IMAGE_H

#include "patcher/binary.h"
#include "patcher/code.h"

#include <limits.h>

enum { LUGE_IMAGE_CODE_RANGES = 4 };

/* Pointers in it are good for as long as the image stays loaded. */
struct luge_image {
	const char *name; /* as the loader knows it, which may be empty or relative */
	const void *headers;
	size_t header_count;
	uintptr_t bias; /* a run-time address less the linked one */
	struct luge_range span;
	struct luge_range code[LUGE_IMAGE_CODE_RANGES]; /* unused ones are empty */
	uint64_t fingerprint;                           /* of its name, headers and build id */
	bool is_program;
};

/* Calls `work` while no image can be unloaded. `unloads` grows whenever one has been. */
void luge_images_hold(void (*work)(uint64_t unloads, void *context), void *context);

/* In load order, the program first. May be called from `work` above. */
void luge_images_each(void (*visit)(const struct luge_image *image, void *context), void *context);

/* The image's sled map, if that can be found without its file. */
bool luge_image_known_sleds(const struct luge_image *image, struct luge_sled_map *sleds);

struct luge_image_file {
	struct luge_binary binary;
	struct luge_span mapping; /* the whole file, of which `binary` may be one part */
	uint64_t identity;        /* differs once the file has been replaced */
	char path[PATH_MAX];
};

/* Maps the file that the image was loaded from. Returns false if it is gone or is no longer that
 * file; `path` is filled in either way. */
bool luge_image_file_open(const struct luge_image *image, struct luge_image_file *file);
void luge_image_file_close(struct luge_image_file *file);

#endif
