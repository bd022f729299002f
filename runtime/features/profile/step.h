/* The usual event of `profile`, inline for its trampolines. Sled code. */
#ifndef LUGE_RUNTIME_FEATURES_PROFILE_STEP_H
#define LUGE_RUNTIME_FEATURES_PROFILE_STEP_H

#include "runtime/features/profile/profile.h"
#include "runtime/store/calltree.h"

/* Returns false if the event must go to the sink after all. Relaxed: only the thread's handlers
 * change its own state and the queue, and a late event is as harmless here as in the trampolines.
 * A new generation brings a new tick. */
static inline bool luge_profile_step(enum luge_kind kind, uint32_t id, uint32_t position,
				     bool is_coarse)
{
	const uint64_t ticks = is_coarse ? 0 : luge_cpu_counter();
	const struct luge_local *local = luge_os_local();
	struct luge_profile *profile = atomic_load_explicit(&local->profile, memory_order_relaxed);
	const _Atomic uint32_t *known = is_coarse ? &local->tick : &local->profile_generation;
	const _Atomic uint32_t *current = is_coarse ? &luge_hot.tick : &luge_hot.generation;

	if (__builtin_expect(
		    !profile ||
			    (!is_coarse && ticks > atomic_load_explicit(&local->deadline,
									memory_order_relaxed)) ||
			    atomic_load_explicit(known, memory_order_relaxed) !=
				    atomic_load_explicit(current, memory_order_relaxed) ||
			    luge_signal_queue_is_in_use(&profile->queue),
		    0))
		return false;
	luge_signal_queue_mark(&profile->queue, luge_busy_mark(position), memory_order_relaxed);
	if (!is_coarse)
		luge_calltree_advance(&profile->tree, ticks - profile->suspended_ticks);

	uint64_t call_ticks = 0;
	const bool has_stepped =
		luge_calltree_step(&profile->tree, kind, id, position, &call_ticks);

	/* With only tail calls, the usual event has no registers to keep. */
	if (__builtin_expect(has_stepped && kind != LUGE_KIND_ENTRY && profile->tree.ended, 0)) {
		luge_profile_finish_exit(profile, id, call_ticks);
		return true;
	}
	luge_signal_queue_mark(&profile->queue, 0, memory_order_relaxed);
	if (__builtin_expect(has_stepped && luge_signal_queue_has_items(&profile->queue), 0))
		luge_profile_catch_up(profile);
	return has_stepped;
}

#endif
