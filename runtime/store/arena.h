/* Address space of one thread's own, which the trace file is mapped into. It is taken in regions,
 * as it is needed.
 *
 * A trampoline that a signal handler interrupted may hold an address in it for any length of time.
 * So it is never unmapped, only blanked. */
#ifndef LUGE_RUNTIME_STORE_ARENA_H
#define LUGE_RUNTIME_STORE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LUGE_ARENA_REGIONS = 64 };

struct luge_region {
	uint8_t *start;
	uint64_t size : 56;
	uint64_t state : 8;
};

/* All zero is an arena with no space. */
struct luge_arena {
	struct luge_region regions[LUGE_ARENA_REGIONS];
	uint32_t count;
};

/* Blank pages, `size` being a multiple of theirs, or NULL if there is no memory or no region. */
void *luge_arena_take(struct luge_arena *arena, size_t size);

/* The same, for pages that trampolines will store to. A signal handler may interrupt one, and then
 * fork or start another recording. So these pages sit out the next use of the arena: when that
 * trampoline goes on, it stores into blank memory and not into the new blocks. */
void *luge_arena_take_for_blocks(struct luge_arena *arena, size_t size);

/* Lets go of the file, and leaves all that was taken blank. */
void luge_arena_blank(struct luge_arena *arena);

/* Replaces mapped pages by blank ones, which are safe to write to. */
void luge_unmap_to_blank(void *pages, size_t size);

#endif
