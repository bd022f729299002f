#include "runtime/xray/logs/profiling.h"

LUGE_INLINE void count_event(struct luge_thread_log *log, const struct luge_xray_event *event,
			     uint64_t ticks)
{
	const bool is_exit = event->kind == LUGE_SLED_EXIT || event->kind == LUGE_SLED_TAIL;
	const unsigned lost = luge_calltree_add(&((struct luge_profiling_log *)log)->tree,
						is_exit ? LUGE_KIND_EXIT : LUGE_KIND_ENTRY,
						event->packed_id, event->position, ticks);

	if (lost)
		luge_profiling_group.lost += lost;
}

void luge_profiling_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
			   const void *bytes)
{
	luge_thread_log_handle(kind, position, number, value, bytes, &luge_profiling_group,
			       count_event);
}

void luge_profiling_work(struct luge_thread_log *log, const struct luge_xray_event *event,
			 uint64_t ticks)
{
	count_event(log, event, ticks);
}

void luge_profiling_grow(struct luge_calltree *tree, enum luge_calltree_need need)
{
	struct luge_profiling_growth growth = {
		(void *)((char *)tree - offsetof(struct luge_profiling_log, tree)), need
	};

	if (!luge_backoff_allows(&growth.log->backoffs[need]))
		return;

	const uint64_t since = luge_clock_ticks();

	luge_on_side_stack(luge_profiling_make_room, &growth);
	tree->paused += luge_clock_ticks() - since;
}
