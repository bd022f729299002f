/* The executable and libraries loaded in this process; one implementation for each OS. */
#ifndef LUGE_PATCHER_IMAGE_IMAGES_H
#define LUGE_PATCHER_IMAGE_IMAGES_H

#include "patcher/binary/contents.h"
#include "patcher/range.h"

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
	bool needs_file; /* without it there is no telling whether the image has sleds */
};

/* Calls `work` while no image can be unloaded. `unloads` grows whenever one has been. */
void luge_images_hold(void (*work)(uint64_t unloads, void *context), void *context);

/* In load order, the program first. May be called from `work` above. */
void luge_images_each(void (*visit)(const struct luge_image *image, void *context), void *context);

/* How far a caller has got through the images. All zero stands before the first. */
struct luge_image_mark {
	uint64_t unloads;
	size_t count;
	bool is_exact; /* `unloads` counts them, and does not merely change with them */
};

/* The same for the images that were loaded after `*mark`, and perhaps for others, or twice.
 * Then moves the mark to the end. */
void luge_images_each_since(struct luge_image_mark *mark,
			    void (*visit)(const struct luge_image *image, void *context),
			    void *context);

/* The image's section xray_instr_map in memory, where that can be found without its file. */
struct luge_span luge_image_sled_map(const struct luge_image *image);

#endif
