/* The file behind a loaded image, which has the symbols and section headers that memory lacks. */
#ifndef LUGE_PATCHER_IMAGE_IMAGE_FILE_H
#define LUGE_PATCHER_IMAGE_IMAGE_FILE_H

#include "patcher/binary/binary.h"
#include "patcher/image/images.h"

#include <limits.h>

struct luge_image_file {
	struct luge_binary binary;
	struct luge_span mapping; /* the whole file, of which `binary` may be one part */
	uint64_t identity;        /* differs once the file has been replaced */
	char path[PATH_MAX];
};

/* Maps the file that the image was loaded from. Returns false if it is gone or is no longer that
 * file; `path` is filled in either way. Implemented for each OS. */
bool luge_image_file_open(const struct luge_image *image, struct luge_image_file *file);
void luge_image_file_close(struct luge_image_file *file);

/* For luge_image_file_open(): maps the file at `path` and fills in all of `file` but its path, if
 * the image came from it. */
bool luge_image_file_try(const struct luge_image *image, const char *path,
			 struct luge_image_file *file);

/* Whether the image was loaded from this file. Implemented for each OS. */
bool luge_image_is_from(const struct luge_image *image, const struct luge_binary *binary);

#endif
