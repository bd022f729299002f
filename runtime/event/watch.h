/* `when`: times the calls of watched functions, and has the history around a slow one kept. */
#ifndef LUGE_RUNTIME_EVENT_WATCH_H
#define LUGE_RUNTIME_EVENT_WATCH_H

#include "runtime/record/recording.h"

enum { LUGE_WATCH_SLOTS = 128 };

/* A thread's open calls, found by position, so that coroutines and longjmp confuse nothing. */
struct luge_watch {
	struct luge_watched_call {
		uint64_t entered; /* 0 in a free slot */
		uint32_t position;
		uint32_t id;
	} calls[LUGE_WATCH_SLOTS];
};

/* Slow calls that are kept at once; after them, one for each recording->trigger_interval. */
enum { LUGE_TRIGGER_BURST = 10 };

void luge_watch_entry(uint32_t id, uint32_t position);

/* Ahead of the exit's record. Returns 0, or a time for luge_watch_keep(), which must follow that
 * record: it may begin another block. */
uint64_t luge_watch_exit(struct luge_recording *recording, unsigned trigger, uint32_t id,
			 uint32_t position);

/* Has every thread keep what its ring holds from that time until now. */
void luge_watch_keep(uint64_t since);

#endif
