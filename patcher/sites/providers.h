/* The list of providers. */
#ifndef LUGE_PATCHER_SITES_PROVIDERS_H
#define LUGE_PATCHER_SITES_PROVIDERS_H

#include "patcher/sites/sites.h"

/* The sites of the first provider that has any for the image; `count` is 0 if none has. `binary` is
 * the image's file, or NULL if that is gone. The image must be held (luge_images_hold). */
struct luge_sites luge_sites_find(const struct luge_image *image, const struct luge_binary *binary);

#endif
