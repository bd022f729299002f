/* What the OSes' ways of finding an image's file share. */
#ifndef LUGE_PATCHER_IMAGE_FILE_H
#define LUGE_PATCHER_IMAGE_FILE_H

#include "patcher/image.h"

/* Maps the file at `path` and fills in all of `file` but its path, if the image came from it. */
bool luge_image_file_try(const struct luge_image *image, const char *path,
			 struct luge_image_file *file);

/* Implemented for each OS. */
bool luge_image_is_from(const struct luge_image *image, const struct luge_binary *binary);

#endif
