#include "runtime/xray/logs/basic.h"

/* Relaxed: the count is this thread's own, and a stale limit only delays the write by one event. */
LUGE_INLINE void send_if_full(struct luge_basic_log *log)
{
	if (atomic_load_explicit(&log->count, memory_order_relaxed) >=
	    atomic_load_explicit(&luge_basic.send_at, memory_order_relaxed))
		luge_on_side_stack(luge_basic_send, log);
}

/* A record's last word is never written, so it stays zero. */
LUGE_INLINE void put(struct luge_thread_log *log, const struct luge_logged_event *event)
{
	struct luge_basic_log *own = (struct luge_basic_log *)log;

	/* It is still full if a signal handler left the last event by longjmp. */
	send_if_full(own);

	uint32_t count = atomic_load_explicit(&own->count, memory_order_relaxed);
	union luge_basic_record *record = &own->records[count++];

	record->function.type = LUGE_BASIC_FUNCTION;
	record->function.cpu = 0;
	record->function.kind = event->kind;
	record->function.packed_id = event->packed_id;
	record->function.ticks = event->ticks;
	record->function.tid = log->tid;
	record->function.pid = log->pid;
	if (event->has_argument) {
		record = &own->records[count++];
		record->argument.type = LUGE_BASIC_ARGUMENT;
		record->argument.padding = 0;
		record->argument.packed_id = event->packed_id;
		record->argument.tid = log->tid;
		record->argument.pid = log->pid;
		record->argument.value = event->argument;
	}
	/* Release, for a collector that cannot wait for this thread: it sees whole records. */
	atomic_store_explicit(&own->count, count, memory_order_release);
	send_if_full(own);
}

LUGE_INLINE void log_event(struct luge_thread_log *log, const struct luge_xray_event *event,
			   uint64_t ticks)
{
	luge_filter_add(&((struct luge_basic_log *)log)->filter, log, event, ticks, put);
}

void luge_basic_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
		       const void *bytes)
{
	luge_thread_log_handle(kind, position, number, value, bytes, &luge_basic.group, log_event);
}

void luge_basic_work(struct luge_thread_log *log, const struct luge_xray_event *event,
		     uint64_t ticks)
{
	log_event(log, event, ticks);
}

void luge_basic_keep_open_calls(struct luge_basic_log *log)
{
	luge_filter_keep(&log->filter, &log->common, put);
}
