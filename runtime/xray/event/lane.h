/* A thread's way into its lane. It is inline so that each mode's handler is one function. */
#ifndef LUGE_RUNTIME_XRAY_EVENT_LANE_H
#define LUGE_RUNTIME_XRAY_EVENT_LANE_H

#include "runtime/clock.h"
#include "runtime/thread.h"
#include "runtime/xray/lanes.h"

#define LUGE_INLINE static inline __attribute__((always_inline))

/* Everything that is not the usual case. */
void luge_lane_handle_slowly(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
			     const void *bytes, struct luge_lanes *lanes);

/* Handles the backlog of a lane that the caller has marked, or has taken away. Must be quiet. */
void luge_lane_catch_up(const struct luge_lanes *lanes, struct luge_lane *lane);

/* Does so for a lane that the caller has just left. */
void luge_lane_finish(struct luge_lanes *lanes, const struct luge_lane *lane);

/* The compiler fences order this for the thread's signal handlers. Release, paired with the load
 * by which a collector sees that the thread has left. */
LUGE_INLINE void luge_lane_mark(struct luge_lane *lane, uint32_t busy_position)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&lane->busy_position, busy_position, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
}

/* The calling thread's, unless it has none or has yet to take it over. Relaxed: only this thread
 * writes any of it, and the generation is 0 only in its own child. */
LUGE_INLINE struct luge_lane *luge_lane_own(enum luge_xray_scope mode)
{
	const struct luge_thread *thread = luge_os_local()->thread;
	struct luge_lane *lane =
		thread ? atomic_load_explicit(&thread->lanes[mode], memory_order_relaxed) : NULL;

	return lane && lane->owner == atomic_load_explicit(&thread->tid, memory_order_relaxed) &&
			       atomic_load_explicit(&luge_hot.generation, memory_order_relaxed)
		       ? lane
		       : NULL;
}

/* Marks the lane, unless it has been taken away. Relaxed: see luge_lanes_collect(). */
LUGE_INLINE bool luge_lane_enter(struct luge_lanes *lanes, struct luge_lane *lane,
				 uint32_t position)
{
	luge_lane_mark(lane, position | 1);

	const uint32_t turn = atomic_load_explicit(&lanes->turn, memory_order_relaxed);

	if (turn && atomic_load_explicit(&lane->turn, memory_order_relaxed) == turn)
		return true;
	luge_lane_mark(lane, 0);
	return false;
}

LUGE_INLINE bool luge_lane_has_backlog(const struct luge_lane *lane)
{
	return atomic_load_explicit(&lane->queued, memory_order_relaxed);
}

LUGE_INLINE uint64_t luge_lane_time(struct luge_lane *lane, uint64_t ticks)
{
	return lane->last_ticks = ticks > lane->last_ticks ? ticks : lane->last_ticks;
}

/* The body of a mode's luge_bare_handler. `work` is the mode's own, to be inlined. */
LUGE_INLINE void luge_lane_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
				  const void *bytes, struct luge_lanes *lanes,
				  enum luge_xray_scope mode, luge_lane_work *work)
{
	struct luge_lane *lane = kind <= LUGE_SLED_TAIL ? luge_lane_own(mode) : NULL;

	if (!lane || atomic_load_explicit(&lane->busy_position, memory_order_relaxed) ||
	    luge_lane_has_backlog(lane) || !luge_lane_enter(lanes, lane, position)) {
		luge_lane_handle_slowly(kind, position, number, value, bytes, lanes);
		return;
	}

	const struct luge_sled_report report = { .kind = (uint8_t)kind,
						 .position = position,
						 .packed_id = number };

	work(lane, &report, luge_lane_time(lane, luge_clock_ticks()));
	luge_lane_mark(lane, 0);
	if (luge_lane_has_backlog(lane))
		luge_lane_finish(lanes, lane);
}

#endif
