#include "runtime/features/budget/budget.h"

#include "runtime/features/budget/meter.h"

enum {
	CALLS_AT_ONCE = 1024,
	/* Each of its two events goes through C and adds to a shared count, which takes about twice
	 * as long as storing it would. */
	EVENTS_FOR_LOST_CALL = 4,
};

bool luge_budget_count_call(struct luge_call_count *calls, uint32_t id, uint64_t ticks)
{
	const struct luge_recording *recording = luge_recordings.active;

	if (!recording)
		return false;
	calls->coarse += luge_meter_count_calls(recording->slot, id, 1, luge_meter_length(ticks));
	if (++calls->all < CALLS_AT_ONCE)
		return false;
	luge_meter_add(&luge_meter.events, 2ULL * (calls->all - calls->coarse));
	luge_meter_add(&luge_meter.coarse_events, 2ULL * calls->coarse);
	calls->all = calls->coarse = 0;
	return true;
}

/* The call's length is unknown, and the thread may have no record to keep a count in. */
void luge_budget_count_lost(struct luge_recording *recording, uint32_t tag)
{
	if ((tag & 3) == LUGE_KIND_ENTRY)
		return;
	luge_meter_count_calls(recording->slot, luge_tag_id(tag), 1, 0);

	const uint64_t before = luge_meter_add(&luge_meter.events, EVENTS_FOR_LOST_CALL);

	if (before / EVENTS_FOR_LOST_CALL % CALLS_AT_ONCE == CALLS_AT_ONCE - 1)
		luge_on_side_stack(luge_budget_consider, NULL);
}
