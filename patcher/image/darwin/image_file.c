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

/* A mapping cannot grow here. */
struct luge_span luge_image_file_shrink(const struct luge_image_file *file)
{
	return file->mapping;
}

/* The path goes first: a file that has been written over may no longer fill its old mapping. */
bool luge_image_file_open(const struct luge_image *image, struct luge_kept_file *kept,
			  struct luge_image_file *file)
{
	snprintf(file->path, sizeof file->path, "%s", image->name);
	if (luge_image_file_try(image, file->path, file))
		return true;
	file->mapping = kept->part;
	file->keeper = kept;
	file->identity = kept->identity;
	return kept->part.size && luge_image_file_check(image, file);
}
