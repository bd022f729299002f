/* The second way to change code, for a kernel that refuses to map over it. */
#ifndef LUGE_PATCHER_WRITE_DARWIN_IN_PLACE_H
#define LUGE_PATCHER_WRITE_DARWIN_IN_PLACE_H

#include "patcher/range.h"

#include <mach/mach.h>

/* Gives `pages` the content of `bytes`. They cannot run while they are writable, so the other
 * threads are suspended meanwhile, and the caller must have blocked its signals. */
kern_return_t luge_rewrite_in_place(struct luge_range pages, const void *bytes);

#endif
