#include "runtime/xray/profiling.h"

#include "runtime/xray/event/lane.h"

LUGE_INLINE void count_event(struct luge_lane *lane, const struct luge_sled_report *report,
			     uint64_t ticks)
{
	const bool is_exit = report->kind == LUGE_SLED_EXIT || report->kind == LUGE_SLED_TAIL;
	const unsigned lost = luge_calltree_apply(&((struct luge_profiling_lane *)lane)->tree,
						  is_exit ? LUGE_KIND_EXIT : LUGE_KIND_ENTRY,
						  report->packed_id, report->position, ticks);

	if (lost)
		luge_profiling_lanes.lost += lost;
}

void luge_profiling_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
			   const void *bytes)
{
	luge_lane_handle(kind, position, number, value, bytes, &luge_profiling_lanes,
			 LUGE_XRAY_PROFILING, count_event);
}

void luge_profiling_work(struct luge_lane *lane, const struct luge_sled_report *report,
			 uint64_t ticks)
{
	count_event(lane, report, ticks);
}
