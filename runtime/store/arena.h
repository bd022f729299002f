/* Address space of one thread's own, which the trace file is mapped into piece by piece.
 *
 * A trampoline that a signal handler interrupted may hold an address in it for any length of time.
 * So it is never unmapped, only blanked. */
#ifndef LUGE_RUNTIME_STORE_ARENA_H
#define LUGE_RUNTIME_STORE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is an arena with no space. */
struct luge_arena {
	uint8_t *start;
	size_t size;
	size_t used;
	bool is_upper_half; /* where the blocks were last put */
};

/* Lets go of the file, and leaves all of it blank and unused. */
void luge_arena_blank(struct luge_arena *arena);

/* The same, and makes it at least `size` large. Returns false if there is no memory. */
bool luge_arena_reset(struct luge_arena *arena, size_t size);

/* Replaces mapped pages by blank ones, which are safe to write to. */
void luge_unmap_to_blank(void *pages, size_t size);

#endif
