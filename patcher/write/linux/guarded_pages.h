/* arm64's BTI: on a page that is mapped as guarded, an indirect branch must reach a landing pad.
 * mprotect() takes that away unless it is asked for again. Both return PROT_BTI or 0. */
#ifndef LUGE_PATCHER_WRITE_LINUX_GUARDED_PAGES_H
#define LUGE_PATCHER_WRITE_LINUX_GUARDED_PAGES_H

#include "patcher/image/images.h"

/* Whether this machine can guard pages. */
int luge_guard_of_machine(void);

/* Whether the loader has guarded this image's code. `image` may be NULL. */
int luge_guard_of_image(const struct luge_image *image);

#endif
