/* Appending records from C, as the trampolines do in assembly. Fit to run straight from a sled, and
 * from a signal handler. What cannot be stored is counted. */
#ifndef LUGE_RUNTIME_EVENT_APPEND_H
#define LUGE_RUNTIME_EVENT_APPEND_H

#include "runtime/os.h"
#include "runtime/record/recording.h"

/* Must follow each event that a trampoline has refused, whether or not it is then stored. Returns
 * NULL if it could give `record` back, or else `record`, which is then abandoned. */
uint32_t *luge_append_refused(uint32_t tag, uint32_t *record);

/* With a cursor of 0 the refused record is NULL, as on the general route, but the cursor has moved.
 */
static inline bool luge_append_was_refused_at_zero(void)
{
	return atomic_load_explicit(&luge_os_local()->cursor, memory_order_relaxed) - 1 <
	       LUGE_LOWEST_CURSOR;
}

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
