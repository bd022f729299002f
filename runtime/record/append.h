/* Appending records from C, as the trampolines do in assembly. All is sled code, and may run in a
 * signal handler. What cannot be stored is counted. */
#ifndef LUGE_RUNTIME_RECORD_APPEND_H
#define LUGE_RUNTIME_RECORD_APPEND_H

#include "runtime/port/os.h"
#include "runtime/record/recording.h"

/* The sink that appends entries and exits to the thread's block. */
extern const struct luge_sink luge_block_sink;

/* A fast trampoline first moves the cursor, and only then learns whether it may store the event. If
 * not, it refuses the event and calls C, which must call this, whatever it then does with the
 * event. Returns NULL if it could take the move back, or else `record`, for a refill to pad. */
uint32_t *luge_append_refused(uint32_t tag, uint32_t *record);

/* Whether a trampoline has moved a cursor that was 0. The record that it refused is then NULL, just
 * as on the general route, where nothing was refused. */
static inline bool luge_append_was_refused_at_zero(void)
{
	return atomic_load_explicit(&luge_os_local()->cursor, memory_order_relaxed) - 1 <
	       LUGE_LOWEST_CURSOR;
}

/* A record of another type: `count` words, then `size` bytes, which may be none. It does nothing
 * while the thread is guarded, or if no recording with blocks is active. */
void luge_append_record(enum luge_record_type type, const uint32_t *words, uint32_t count,
			const void *bytes, size_t size);

struct luge_reservation {
	volatile uint32_t *record; /* NULL if nothing is to be stored */
	uint32_t time;             /* neither 0 nor LUGE_TIME_COARSE */
	bool is_ticking;           /* so a coarse event need not store the time */
};

/* The same in two steps, for a record that is stamped before it is known to be true. */
struct luge_reservation luge_append_begin(enum luge_record_type type, const uint32_t *words,
					  uint32_t count, const void *bytes, size_t size);
void luge_append_commit(struct luge_reservation reservation);
void luge_append_cancel(struct luge_reservation reservation);

struct luge_value {
	const char *label;
	const void *bytes;
	uint8_t label_size;
	uint8_t size;
	uint8_t kind; /* enum luge_value_kind */
};

/* For the open call that has this id and position. */
void luge_append_value(uint32_t id, uint32_t position, const struct luge_value *value);

/* Keeps the time from `since` until now from being charged to any function. */
void luge_append_pause(uint64_t since);

#endif
