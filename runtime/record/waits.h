/* `waits`: finds out when a thread was off the CPU, at no cost to the usual event.
 *
 * A thread's first event after its deadline asks the OS how long the thread has run, and sets the
 * next deadline. So a wait that outlasts the period lies just ahead of the event that finds it.
 * Shorter ones are found too, but only their sum is known. To catch more of those, the period is
 * short for a while after the thread has blocked. */
#ifndef LUGE_RUNTIME_RECORD_WAITS_H
#define LUGE_RUNTIME_RECORD_WAITS_H

#include "runtime/port/usage.h"
#include "runtime/record/feature.h"

extern const struct luge_feature luge_waits_feature;

/* One thread's, for one recording. All zero is overdue, and has nothing to measure from. */
struct luge_waits {
	struct luge_usage usage;
	uint64_t deadline;
	uint64_t measured_at;
	uint64_t span;      /* the ticks between the last two measurements */
	uint32_t doublings; /* of the period */
	uint64_t owed_ns;   /* blocking that no tick has found yet */
	uint64_t ticked_at; /* when the thread last took up a tick */
	bool has_woken;     /* that tick was no sample */
	uint64_t unpaid_ns; /* of the weight of samples */
};

/* The periods are from the shortest to 16 times that. */
enum { LUGE_SHORTEST_PERIOD_NS = 12500, LUGE_MOST_DOUBLINGS = 4 };

/* The rest is sled code, for the calling thread. */

/* What the thread has waited since this last looked, if it is overdue at `now`; else nothing. Also
 * gives struct luge_local its deadline. `is_coarse` is of the event that has asked. */
struct luge_wait luge_waits_take(const struct luge_recording *recording, struct luge_waits *waits,
				 uint64_t now, bool is_coarse);

/* For a coarse event that takes up a tick at `now`, with the wait that it has just taken. Returns
 * whether the tick is a sample: one that came while the thread ran.
 *
 * A sample stands for a whole period, but gets only the time since the clock was last read. Just
 * after a wake that is far less, and the rest of the work between waits would go to the call that
 * waits. So later waits make up the difference from that work, in their `sampled_ns`. */
bool luge_waits_weigh_tick(const struct luge_recording *recording, struct luge_waits *waits,
			   const struct luge_wait *wait, uint32_t former_tick, uint64_t now);

/* Makes the thread overdue, if more than the shortest period has passed since `since`. */
void luge_waits_suspect(const struct luge_recording *recording, struct luge_waits *waits,
			uint64_t since);

/* A part of the wait that was just taken, in ticks. */
static inline uint64_t luge_wait_ticks(const struct luge_waits *waits, const struct luge_wait *wait,
				       uint64_t ns)
{
	const int excess_bits = wait->wall_ns >> 31 ? 33 - __builtin_clzll(wait->wall_ns) : 0;
	const uint64_t whole = wait->wall_ns >> excess_bits;
	const uint64_t share = whole ? (ns >> excess_bits << 32) / whole : 0;

	return (uint64_t)((unsigned __int128)waits->span * share >> 32);
}

/* The size of the record for it, which is 0 if it needs none. */
static inline uint32_t luge_wait_words(const struct luge_wait *wait)
{
	const uint32_t states =
		(wait->blocked_ns != 0) + (wait->preempted_ns != 0) + (wait->sampled_ns != 0);

	return states ? 2 + 2 * states : 0;
}

/* Stores that record. */
void luge_wait_put(volatile uint32_t *record, const struct luge_wait *wait, uint32_t time);

#endif
