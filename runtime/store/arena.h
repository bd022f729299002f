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

enum { LUGE_ARENA_REGIONS = 32 };

struct luge_region {
	uint8_t *start;
	size_t size;
};

/* All zero is an arena with no space. */
struct luge_arena {
	/* Recordings take the two sets by turns. A signal handler may interrupt a trampoline, and
	 * then fork or start another recording. When that trampoline goes on, it stores into the
	 * set that is now blank, and not into the new blocks. */
	struct luge_region regions[2][LUGE_ARENA_REGIONS];
	bool turn;
	uint32_t taken;
};

/* Blank pages, `size` being a multiple of theirs, or NULL if there is no memory or no region. */
void *luge_arena_take(struct luge_arena *arena, size_t size);

/* Lets go of the file, and leaves all that was taken blank. */
void luge_arena_blank(struct luge_arena *arena);

/* Replaces mapped pages by blank ones, which are safe to write to. */
void luge_unmap_to_blank(void *pages, size_t size);

#endif
