#include "runtime/xray/logs/filter.h"

#include <string.h>

enum { FIRST_ROOM = 64, GROWTH = 4 };

/* The old array stays mapped: an event that was wrongly thought abandoned may still use it. All the
 * old ones add a third. */
void luge_filter_enlarge(void *context, struct luge_guard *guard)
{
	struct luge_filter *filter = context;
	const uint32_t room = filter->room ? GROWTH * filter->room : FIRST_ROOM;
	struct luge_logged_event *calls = luge_os_allocate(room * sizeof *calls);

	(void)guard;
	if (!luge_backoff_note(&filter->backoff, calls))
		return;
	if (filter->room)
		memcpy(calls, filter->calls, filter->room * sizeof *calls);
	filter->calls = calls;
	/* Release: if another thread forks now, the child, which reuses this filter, must not find
	 * the new size with the old array. */
	atomic_thread_fence(memory_order_release);
	filter->room = room;
}

void luge_filter_begin(struct luge_filter *filter, const struct luge_thread_log *log,
		       uint64_t threshold_us, uint32_t max_depth)
{
	const uint64_t longest_us = 1000000000000U;

	filter->threshold = (uint64_t)((double)luge_xray_clamp(threshold_us, 0, longest_us) * 1000 *
				       luge_clock_ticks_per_ns());
	filter->max_depth = max_depth;
	filter->depth = filter->written = filter->inherited = log->is_inherited ? filter->depth : 0;
	if (!filter->room)
		luge_filter_enlarge(filter, NULL);
}
