/* What Darwin adds to patcher/image/images.h. There an image's `headers` is its Mach-O header, and
 * `header_count` the number of bytes in that and its load commands. */
#ifndef LUGE_PATCHER_IMAGE_DARWIN_IMAGES_H
#define LUGE_PATCHER_IMAGE_DARWIN_IMAGES_H

#include "patcher/image/images.h"

typedef void luge_load_listener(const void *header);

/* Has `listener` called for each image loaded from now on, before its constructors. */
void luge_images_listen(luge_load_listener *listener);

/* The section of this name, in whichever segment, as it lies in memory. */
struct luge_span luge_image_section(const struct luge_image *image, const char *name);

#endif
