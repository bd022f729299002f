#include "runtime/features/when/hangs.h"

#include "common/clock.h"
#include "runtime/base/clock.h"
#include "runtime/base/spin_lock.h"
#include "runtime/features/when/report.h"

enum {
	NS_BETWEEN_CHECKS = 100 * 1000 * 1000,
	/* Far longer than a store takes to be seen, or two cores' counters differ by. */
	MARGIN_NS = 100 * 1000,
};

/* The exit of a function that has been unpatched will not be seen. One of the C library's calls has
 * no module, and its wrapper sees to the exit. */
static bool is_still_timed(const struct luge_recording *recording, uint32_t id)
{
	const struct luge_module *module = luge_module_of(id);

	return !module ||
	       luge_use_trigger(
		       module->uses[id - module->unit.first_id].recording[recording->slot]);
}

/* The acquire is paired with set_state() in timing_sled.c. The entry's time is read on both sides
 * of it, or an old call's could be taken for that of a new one in its place. */
static bool hangs(const struct luge_recording *recording, const struct luge_watched_call *call,
		  uint64_t earlier)
{
	const uint64_t entered = __atomic_load_n(&call->entered, __ATOMIC_ACQUIRE);

	return atomic_load_explicit(&call->state, memory_order_acquire) == LUGE_WATCH_OPEN &&
	       luge_watch_is_slow(recording, call, earlier) && call->entered == entered;
}

/* A call that still hangs once the lock is held stays as it is, since its thread needs the lock to
 * end it. */
static void check_thread(struct luge_recording *recording, const struct luge_thread *thread,
			 uint64_t margin)
{
	struct luge_watch *watch = luge_watch_of(thread, recording);
	const uint64_t now = luge_clock_ticks();

	if (thread->is_ending || !luge_watch_is_current(watch, thread, recording))
		return;
	for (struct luge_watched_call *call = watch->calls;
	     call < watch->calls + LUGE_WATCHED_CALLS; call++) {
		if (!hangs(recording, call, now - margin))
			continue;
		luge_spin_lock(&watch->lock);
		if (hangs(recording, call, now - margin) && is_still_timed(recording, call->id))
			luge_report_call(
				&(struct luge_report){ recording, call, LUGE_RUNNING_STILL, now },
				thread);
		luge_spin_unlock(&watch->lock);
	}
}

void luge_hangs_check(void)
{
	const uint64_t margin = (uint64_t)(MARGIN_NS * luge_clock_ticks_per_ns());

	luge_recording_acquire();
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++) {
		struct luge_recording *recording = &luge_recordings.slots[slot];

		if (!recording->is_open || !luge_when.triggers[slot].seen)
			continue;
		for (struct luge_thread *thread = luge_thread_first(); thread;
		     thread = thread->next)
			check_thread(recording, thread, margin);
	}
	luge_recording_release();
}

void luge_hangs_check_if_due(void)
{
	static _Atomic uint64_t due_ns;
	const uint64_t now = luge_monotonic_ns();

	if (now < due_ns)
		return;
	due_ns = now + NS_BETWEEN_CHECKS;
	luge_hangs_check();
}
