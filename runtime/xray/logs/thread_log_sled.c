#include "runtime/xray/logs/thread_log.h"

enum { RENEWALS_BEFORE_GIVING_UP = 16 };

static bool enqueue(struct luge_thread_log *log, const struct luge_xray_event *event)
{
	const struct luge_queued_xray_event item = { *event, luge_clock_ticks() };

	return luge_signal_queue_push(&log->queue, &item, sizeof item, event->bytes,
				      event->bytes ? event->size : 0);
}

void luge_thread_log_handle_slowly(uint32_t kind, uint32_t position, uint32_t number,
				   uint64_t value, const void *bytes, struct luge_log_group *group)
{
	const struct luge_xray_event event = { .kind = (uint8_t)(kind % LUGE_WITH_ARGUMENT),
					       .has_argument = kind >= LUGE_WITH_ARGUMENT,
					       .position = position,
					       .packed_id = number,
					       .value = value,
					       .bytes = bytes };

	for (int i = 0; luge_log_group_is_open(group) && i < RENEWALS_BEFORE_GIVING_UP; i++) {
		struct luge_thread_log *log = luge_thread_log_own(group);

		if (log && luge_signal_queue_may_interrupt(&log->queue, position)) {
			if (enqueue(log, &event))
				return;
			break;
		}
		if (log)
			luge_thread_log_catch_up(group, log);
		if (log && luge_thread_log_enter(group, log, position)) {
			group->work(log, &event, luge_thread_log_time(log, luge_clock_ticks()));
			luge_thread_log_leave(log);
			luge_thread_log_catch_up(group, log);
			return;
		}
		luge_on_side_stack(luge_thread_log_renew, group);
	}
	if (luge_log_group_is_open(group))
		group->lost++;
}
