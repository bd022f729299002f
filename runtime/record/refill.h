/* The slow path of an event: whatever must happen before the thread can append again. */
#ifndef LUGE_RUNTIME_RECORD_REFILL_H
#define LUGE_RUNTIME_RECORD_REFILL_H

#include "common/format.h"
#include "runtime/base/side_stack.h"
#include "runtime/port/usage.h"

/* A cursor's count leaves out this many words at the end of a block. They are for the last entry
 * that finds room, and for the one after it, which is refused but has reserved its words. */
enum { LUGE_CURSOR_SLACK = 2 * LUGE_ENTRY_WORDS };

/* Kept small: sled code makes one, and a compiler clears a larger struct by calling memset. */
struct luge_refill {
	uint32_t words;    /* for the record that is waiting */
	uint32_t *refused; /* what a trampoline reserved for it and could not use, or NULL */
	uint64_t since;    /* when the pause began */
	const struct luge_wait *wait; /* what came before that and is yet to be stored, or NULL */
	bool done;                    /* set if there is room now */
	bool fills_ring;              /* the thread's ring is to be mapped whole */
};

/* Takes a struct luge_refill. */
luge_side_work luge_refill;

#endif
