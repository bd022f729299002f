/* The thread that changes the tick, so that coarse events need not read the clock.
 *
 * A thread's first event after a tick reads the clock for it. So a stall lies between two known
 * events, and shorter work is sampled. While there are no ticks, because the ticker is parked or
 * cannot run, coarse events read the clock as others do. */
#ifndef LUGE_RUNTIME_RECORD_TICKER_H
#define LUGE_RUNTIME_RECORD_TICKER_H

#include "runtime/base/side_stack.h"
#include "runtime/record/feature.h"

extern const struct luge_feature luge_ticker_feature;

enum luge_ticker_state {
	LUGE_TICKER_STOPPED,
	LUGE_TICKER_TICKING,
	LUGE_TICKER_PARKED,
	LUGE_TICKER_WAKING
};

/* Sequentially consistent. The ticker changes the state before it changes the tick for the last
 * time, and a thread reads them the other way round. So none is left with a tick that stays. */
struct luge_ticker {
	_Atomic enum luge_ticker_state state;
	_Atomic bool is_heeded; /* a thread has taken up a tick since the last */
	_Atomic bool is_missed; /* a coarse event has found it stopped */
	/* Of the latest tick that was late: the one before it, above the microseconds. */
	_Atomic uint64_t lateness;
	_Atomic uint64_t ticked_at; /* when the latest came, on the clock that stamps events */
};

extern struct luge_ticker luge_ticker __attribute__((visibility("hidden")));

luge_side_work luge_ticker_wake;

/* Coarse events are about to come. Until it ticks, they would cost as much as exact ones. */
void luge_ticker_expect(void);

/* With no resolution, it starts only once it is expected, or a coarse event has missed it. The
 * first is async-signal-safe, and the second is for the thread of another service. */
bool luge_ticker_is_overdue(void);
void luge_ticker_start_if_overdue(void);

/* The rest is sled code. */

/* Each period is shorter by a random amount up to this part, so that the ticks do not keep step
 * with the program. */
enum { LUGE_JITTER_PART = 4 };

static inline uint32_t luge_mean_period(uint32_t resolution)
{
	return resolution - resolution / LUGE_JITTER_PART / 2;
}

/* The tick that the calling thread may take up, or LUGE_NO_TICK. It must first read the clock, and
 * check the generation. Only a coarse event is worth waking the ticker for. */
static inline uint32_t luge_ticker_offer(const struct luge_local *local, bool is_coarse)
{
	const uint32_t tick = luge_hot.tick;
	const enum luge_ticker_state state = luge_ticker.state;

	if (state == LUGE_TICKER_TICKING && !local->vforking) {
		if (is_coarse && !luge_ticker.is_heeded)
			luge_ticker.is_heeded = true;
		return tick;
	}
	if (is_coarse && state == LUGE_TICKER_PARKED)
		luge_on_side_stack(luge_ticker_wake, NULL);
	else if (is_coarse && state == LUGE_TICKER_STOPPED && !luge_ticker.is_missed)
		luge_ticker.is_missed = true;
	return LUGE_NO_TICK;
}

/* Relaxed, in both: only the thread's own signal handlers compete. */
static inline uint32_t luge_tick_of(const struct luge_local *local)
{
	return atomic_load_explicit(&local->tick, memory_order_relaxed);
}

static inline void luge_take_up_tick(struct luge_local *local, uint32_t tick)
{
	atomic_store_explicit(&local->tick, tick, memory_order_relaxed);
}

/* Whether one tick has come since the thread's own, and that no earlier than `since`. Ticks count
 * in twos. */
static inline bool luge_ticker_has_just_ticked(const struct luge_local *local, uint64_t since)
{
	return luge_hot.tick == luge_tick_of(local) + 2 && luge_ticker.ticked_at >= since;
}

/* By how many microseconds the tick after this one was late, as far as that is still known. */
static inline uint32_t luge_ticker_lateness_after(uint32_t tick)
{
	const uint64_t lateness = luge_ticker.lateness;

	return lateness >> 32 == tick ? (uint32_t)lateness : 0;
}

#endif
