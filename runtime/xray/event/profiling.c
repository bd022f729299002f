#include "runtime/xray/profiling.h"

#include "runtime/xray/event/lane.h"

LUGE_INLINE void count_event(struct luge_lane *lane, const struct luge_sled_report *report,
			     uint64_t ticks)
{
	const bool is_exit = report->kind == LUGE_SLED_EXIT || report->kind == LUGE_SLED_TAIL;
	const unsigned lost =
		luge_calltree_add(&((struct luge_profiling_lane *)lane)->tree,
				  is_exit ? LUGE_KIND_EXIT : LUGE_KIND_ENTRY,
				  (uint32_t)report->packed_id, report->position, ticks);

	if (lost)
		luge_profiling_lanes.lost += lost;
}

void luge_profiling_handle(const struct luge_sled_report *report)
{
	luge_lane_handle(&luge_profiling_lanes, LUGE_XRAY_PROFILING, report, count_event);
}

void luge_profiling_catch_up(struct luge_lane *lane)
{
	luge_lane_catch_up(lane, count_event);
}
