/* Appending records from C, as the trampolines do in assembly. Fit to run straight from a sled, and
 * from a signal handler. What cannot be stored is counted. */
#ifndef LUGE_RUNTIME_EVENT_APPEND_H
#define LUGE_RUNTIME_EVENT_APPEND_H

#include "runtime/record/recording.h"

/* `tag` is a sled's. `abandoned` is the record that a trampoline reserved for it in vain, or NULL.
 */
void luge_append_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		       uint64_t argument, uint32_t *abandoned);

/* A record of another type: `count` words, then `size` bytes, which may be none. It does nothing
 * while the runtime itself is running, or if no events are being recorded. */
void luge_append_record(enum luge_record_type type, const uint32_t *words, uint32_t count,
			const void *bytes, size_t size);

struct luge_reservation {
	volatile uint32_t *record; /* NULL if nothing is to be stored */
	uint32_t time;             /* never 0 */
};

/* The same in two steps, for a record that is stamped before it is known to be true. */
struct luge_reservation luge_append_begin(enum luge_record_type type, const uint32_t *words,
					  uint32_t count, const void *bytes, size_t size);
void luge_append_commit(struct luge_reservation reservation);
void luge_append_cancel(struct luge_reservation reservation);

/* Keeps the time from `since` until now from being charged to any function. */
void luge_append_pause(uint64_t since);

#endif
