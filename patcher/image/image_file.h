/* The file behind a loaded image, which has the symbols and section headers that memory lacks. */
#ifndef LUGE_PATCHER_IMAGE_IMAGE_FILE_H
#define LUGE_PATCHER_IMAGE_IMAGE_FILE_H

#include "patcher/binary/binary.h"
#include "patcher/image/images.h"

#include <limits.h>

/* What keeps a file within reach after it has been deleted or replaced. All zero is nothing. */
struct luge_kept_file {
	struct luge_span part; /* a mapping of its start; empty where the image itself will do */
	size_t size;           /* of the whole file */
	uint64_t identity;
};

struct luge_image_file {
	const struct luge_image *image;
	struct luge_binary binary;
	struct luge_span mapping;      /* the whole file, of which `binary` may be one part */
	struct luge_kept_file *keeper; /* takes over the mapping when it is closed; may be NULL */
	uint64_t identity;             /* differs once the file has been replaced; 0 if not known */
	char path[PATH_MAX];
};

/* Maps the file that the image was loaded from, which `kept` may hold. Returns false if it is out
 * of reach; `path` is filled in either way. Implemented for each OS. */
bool luge_image_file_open(const struct luge_image *image, struct luge_kept_file *kept,
			  struct luge_image_file *file);
void luge_image_file_close(struct luge_image_file *file);

/* Opens `path` for reading if that is still this very file, or returns -1. */
int luge_image_file_reopen(const struct luge_image_file *file, const char *path);

void luge_kept_file_drop(struct luge_kept_file *kept);

/* For luge_image_file_open(): these fill in all of `file` but its path, if the image came from it.
 * The first maps the file at `path`. The second is given the mapping, its keeper and the identity,
 * and closes it on failure. */
bool luge_image_file_try(const struct luge_image *image, const char *path,
			 struct luge_image_file *file);
bool luge_image_file_check(const struct luge_image *image, struct luge_image_file *file);

/* Unmaps all of the file that is not needed to reach it again, and returns the rest. Implemented
 * for each OS. */
struct luge_span luge_image_file_shrink(const struct luge_image_file *file);

/* Whether the image was loaded from this file. Implemented for each OS. */
bool luge_image_is_from(const struct luge_image *image, const struct luge_binary *binary);

#endif
