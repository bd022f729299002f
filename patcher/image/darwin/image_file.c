/* Finds the file behind a loaded image, for its symbols. */
#include "patcher/image/image_file.h"

#include <stdio.h>
#include <string.h>

/* The load commands include the UUID, which the linker derives from the content. */
bool luge_image_is_from(const struct luge_image *image, const struct luge_binary *binary)
{
	return binary->size >= image->header_count &&
	       !memcmp(binary->bytes, image->headers, image->header_count);
}

bool luge_image_file_open(const struct luge_image *image, struct luge_image_file *file)
{
	snprintf(file->path, sizeof file->path, "%s", image->name);
	return luge_image_file_try(image, file->path, file);
}
