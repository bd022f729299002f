/* The slow path of an event: whatever must happen before the thread can append again. */
#ifndef LUGE_RUNTIME_RECORD_REFILL_H
#define LUGE_RUNTIME_RECORD_REFILL_H

#include "runtime/quiet.h"

/* Words that are left when a cursor's count is down to CURSOR_ROOM: an entry, and the one after it,
 * which is refused but reserves its words all the same. */
enum { LUGE_CURSOR_SLACK = 2 * LUGE_ENTRY_WORDS };

struct luge_refill {
	uint32_t words;      /* for the record that is waiting */
	uint32_t *abandoned; /* reserved by a trampoline that then turned to C, or NULL */
	uint64_t since;      /* when the pause began */
	bool done;           /* set if there is room now */
};

/* A luge_aside_work for a struct luge_refill. */
void luge_refill(void *context, struct luge_quiet *quiet);

#endif
