/* Reaches a file through a mapping of it, where its name no longer does. */
#ifndef LUGE_PATCHER_IMAGE_LINUX_MAPPING_H
#define LUGE_PATCHER_IMAGE_LINUX_MAPPING_H

#include "patcher/image/images.h"

#include <limits.h>

/* The path that the image was asked for by, which may be relative, or a link. May be NULL. */
const char *luge_image_loaded_as(const struct luge_image *image);

/* The kernel's full path for the image's file, whichever folder was current when it was loaded. It
 * may end in " (deleted)". Without /proc this returns false, and leaves `path` alone. */
bool luge_mapping_path(const struct luge_image *image, char path[PATH_MAX]);

/* Extends a mapping of a file's start to `size` bytes, which may move it. If that fails, or the
 * file is seen to be shorter, the result is empty and `*part` still has its size. */
struct luge_span luge_mapping_grow(struct luge_span *part, size_t size);

/* Unmaps all but the first page, and moves that out of the way if it can. */
struct luge_span luge_mapping_keep_first_page(struct luge_span mapping);

/* False before Linux 5.14, and if the image's first page may have been changed in memory. */
bool luge_mapping_can_come_from(const struct luge_image *image);

/* If so, a new mapping of the image's whole file, made from the loader's. Empty on failure. */
struct luge_span luge_mapping_from_image(const struct luge_image *image);

#endif
