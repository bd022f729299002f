/* Islands: pages of jumps to the trampolines, for code that is out of their branch range. */
#ifndef LUGE_PATCHER_WRITE_ISLAND_H
#define LUGE_PATCHER_WRITE_ISLAND_H

#include "patcher/encode/route.h"
#include "patcher/write/code.h"

/* Finds targets that all of `code` can reach: the trampolines themselves, or an island, which stays
 * for good and serves its neighbours too. One caller at a time. Returns 0 or -errno. */
int luge_island_for(struct luge_range code, const struct luge_targets *trampolines,
		    struct luge_targets *near);

/* Whether the address lies on one. Async-signal-safe, and for any thread. */
bool luge_is_on_island(uintptr_t address);

/* Writable pages from mmap, all within branch range of all of `code`, or NULL. */
void *luge_map_near(struct luge_range code, size_t size);

#endif
