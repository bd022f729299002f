#include "runtime/xray/basic.h"

LUGE_INLINE void send_if_full(struct luge_basic_lane *lane)
{
	if (atomic_load_explicit(&lane->count, memory_order_relaxed) >=
	    atomic_load_explicit(&luge_basic.send_at, memory_order_relaxed))
		luge_aside(luge_basic_send, lane);
}

/* A record's padding is never written, so it stays zero. */
LUGE_INLINE void put(struct luge_lane *lane, const struct luge_logged_event *event)
{
	struct luge_basic_lane *own = (struct luge_basic_lane *)lane;

	/* It is still full if a signal handler left the last event by longjmp. */
	send_if_full(own);

	uint32_t count = atomic_load_explicit(&own->count, memory_order_relaxed);
	union luge_basic_record *record = &own->records[count++];

	record->function.type = 0;
	record->function.cpu = 0;
	record->function.kind = event->kind;
	record->function.packed_id = event->packed_id;
	record->function.ticks = event->ticks;
	record->function.tid = lane->tid;
	record->function.pid = lane->pid;
	if (event->has_argument) {
		record = &own->records[count++];
		record->argument.type = 1;
		record->argument.packed_id = event->packed_id;
		record->argument.tid = lane->tid;
		record->argument.pid = lane->pid;
		record->argument.value = event->argument;
	}
	/* Release, for a collector that cannot wait for this thread: it sees whole records. */
	atomic_store_explicit(&own->count, count, memory_order_release);
	send_if_full(own);
}

LUGE_INLINE void log_event(struct luge_lane *lane, const struct luge_sled_report *report,
			   uint64_t ticks)
{
	luge_filter_add(&((struct luge_basic_lane *)lane)->filter, lane, report, ticks, put);
}

void luge_basic_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
		       const void *bytes)
{
	luge_lane_handle(kind, position, number, value, bytes, &luge_basic.lanes, LUGE_XRAY_BASIC,
			 log_event);
}

void luge_basic_work(struct luge_lane *lane, const struct luge_sled_report *report, uint64_t ticks)
{
	log_event(lane, report, ticks);
}

void luge_basic_keep_open_calls(struct luge_basic_lane *lane)
{
	luge_filter_keep(&lane->filter, &lane->lane, put);
}
