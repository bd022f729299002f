#include "runtime/xray/logs/fdr.h"

/* Out of line, so that the usual event needs no frame for the request. */
__attribute__((noinline, cold)) static uint8_t *new_buffer(struct luge_fdr_log *log, size_t room,
							   uint64_t ticks)
{
	luge_on_side_stack(luge_fdr_swap, &(struct luge_fdr_swap){ log, room, ticks });
	return log->cursor;
}

/* Returns where `size` bytes may go, or NULL, and the time as a record holds it. Relaxed: only this
 * thread moves the cursor while it has the lease. */
LUGE_INLINE uint8_t *reserve(struct luge_fdr_log *log, size_t size, uint64_t ticks, uint32_t *delta)
{
	const size_t room = size + LUGE_FDR_METADATA;
	uint8_t *at = atomic_load_explicit(&log->cursor, memory_order_relaxed);

	if ((uintptr_t)log->end - (uintptr_t)at < room && !(at = new_buffer(log, room, ticks)))
		return NULL;
	*delta = (uint32_t)(ticks - log->base_ticks);
	if (ticks - log->base_ticks > INT32_MAX) {
		luge_fdr_put(&at, LUGE_FDR_TIME_WRAP)->ticks = ticks;
		*delta = 0;
	}
	log->base_ticks = ticks;
	return at;
}

/* Release, for a collector that cannot wait for this thread: it sees whole records. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the next record is written through it */
LUGE_INLINE void commit(struct luge_fdr_log *log, uint8_t *end)
{
	atomic_store_explicit(&log->cursor, end, memory_order_release);
}

LUGE_INLINE void put_function(struct luge_thread_log *log, const struct luge_logged_event *event)
{
	struct luge_fdr_log *own = (struct luge_fdr_log *)log;
	uint32_t delta = 0;
	uint8_t *at = reserve(own, sizeof(struct luge_fdr_function) + LUGE_FDR_METADATA,
			      event->ticks, &delta);

	if (!at)
		return;
	*(struct luge_fdr_function *)at =
		(struct luge_fdr_function){ luge_fdr_function_head(event->packed_id, event->kind),
					    delta };
	at += sizeof(struct luge_fdr_function);
	if (event->has_argument)
		luge_fdr_put(&at, LUGE_FDR_ARGUMENT)->argument = event->argument;
	commit(own, at);
}

void luge_fdr_keep_open_calls(struct luge_fdr_log *log)
{
	luge_filter_keep(&log->filter, &log->common, put_function);
}

/* The format has no empty event. */
static void put_event(struct luge_fdr_log *log, const struct luge_xray_event *event, uint64_t ticks)
{
	const bool is_typed = event->kind == LUGE_SLED_TYPED_EVENT;
	uint32_t delta = 0;

	if (!event->bytes || !event->size || event->size > LUGE_FDR_LARGEST_EVENT)
		return;
	luge_fdr_keep_open_calls(log);

	uint8_t *at = reserve(log, LUGE_FDR_METADATA + (size_t)event->size, ticks, &delta);

	if (!at)
		return;

	struct luge_fdr_metadata *record =
		luge_fdr_put(&at, is_typed ? LUGE_FDR_TYPED_EVENT : LUGE_FDR_CUSTOM_EVENT);

	record->event.size = event->size;
	record->event.delta = (int32_t)delta;
	record->event.type = (uint16_t)event->value;
	/* Volatile, so that it does not become a call of memcpy. */
	for (uint32_t i = 0; i < event->size; i++)
		((volatile uint8_t *)at)[i] = ((const uint8_t *)event->bytes)[i];
	commit(log, at + event->size);
}

LUGE_INLINE void log_event(struct luge_thread_log *log, const struct luge_xray_event *event,
			   uint64_t ticks)
{
	struct luge_fdr_log *own = (struct luge_fdr_log *)log;

	if (event->kind >= LUGE_SLED_CUSTOM_EVENT) {
		put_event(own, event, ticks);
		return;
	}
	luge_filter_add(&own->filter, log, event, ticks, put_function);
	if (event->has_argument)
		luge_fdr_keep_open_calls(own);
}

void luge_fdr_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
		     const void *bytes)
{
	luge_thread_log_handle(kind, position, number, value, bytes, &luge_fdr_group, log_event);
}

void luge_fdr_work(struct luge_thread_log *log, const struct luge_xray_event *event, uint64_t ticks)
{
	log_event(log, event, ticks);
}
