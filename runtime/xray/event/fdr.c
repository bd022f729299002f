#include "runtime/xray/fdr.h"

/* Returns where `size` bytes may go, or NULL, and the time as a record holds it. */
LUGE_INLINE uint8_t *reserve(struct luge_fdr_lane *lane, size_t size, uint64_t ticks,
			     uint32_t *delta)
{
	const size_t room = size + LUGE_FDR_RECORD;
	uint8_t *at = atomic_load_explicit(&lane->cursor, memory_order_relaxed);

	if ((uintptr_t)lane->end - (uintptr_t)at < room) {
		luge_aside(luge_fdr_swap, &(struct luge_fdr_swap){ lane, room, ticks });
		if (!(at = lane->cursor))
			return NULL;
	}
	*delta = (uint32_t)(ticks - lane->base_ticks);
	if (ticks - lane->base_ticks > INT32_MAX) {
		at = luge_fdr_put(at, LUGE_FDR_TIME_WRAP, ticks, 0);
		*delta = 0;
	}
	lane->base_ticks = ticks;
	return at;
}

/* Release, for a collector that cannot wait for this thread: it sees whole records. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the next record is written through it */
LUGE_INLINE void commit(struct luge_fdr_lane *lane, uint8_t *end)
{
	atomic_store_explicit(&lane->cursor, end, memory_order_release);
}

LUGE_INLINE void put_function(struct luge_lane *lane, const struct luge_logged_event *event)
{
	struct luge_fdr_lane *own = (struct luge_fdr_lane *)lane;
	uint32_t delta = 0;
	uint8_t *at =
		reserve(own, LUGE_FDR_FUNCTION_RECORD + LUGE_FDR_RECORD, event->ticks, &delta);
	const uint64_t record =
		(uint64_t)delta << 32 | event->packed_id << 4 | (uint32_t)event->kind << 1;

	if (!at)
		return;
	__builtin_memcpy(at, &record, sizeof record);
	at += sizeof record;
	commit(own,
	       event->has_argument ? luge_fdr_put(at, LUGE_FDR_ARGUMENT, event->argument, 0) : at);
}

void luge_fdr_keep_open_calls(struct luge_fdr_lane *lane)
{
	luge_filter_keep(&lane->filter, &lane->lane, put_function);
}

/* The format has no empty event. */
static void put_event(struct luge_fdr_lane *lane, const struct luge_sled_report *report,
		      uint64_t ticks)
{
	const bool is_typed = report->kind == LUGE_SLED_TYPED_EVENT;
	uint32_t delta = 0;

	if (!report->bytes || !report->size || report->size > LUGE_FDR_LARGEST_EVENT)
		return;
	luge_fdr_keep_open_calls(lane);

	uint8_t *at = reserve(lane, LUGE_FDR_RECORD + (size_t)report->size, ticks, &delta);

	if (!at)
		return;
	at = luge_fdr_put(at, is_typed ? LUGE_FDR_TYPED_EVENT : LUGE_FDR_CUSTOM_EVENT,
			  (uint64_t)delta << 32 | report->size, (uint16_t)report->value);
	for (uint32_t i = 0; i < report->size; i++)
		((volatile uint8_t *)at)[i] = ((const uint8_t *)report->bytes)[i];
	commit(lane, at + report->size);
}

LUGE_INLINE void log_event(struct luge_lane *lane, const struct luge_sled_report *report,
			   uint64_t ticks)
{
	struct luge_fdr_lane *own = (struct luge_fdr_lane *)lane;

	if (report->kind >= LUGE_SLED_CUSTOM_EVENT) {
		put_event(own, report, ticks);
		return;
	}
	luge_filter_add(&own->filter, lane, report, ticks, put_function);
	if (report->has_argument)
		luge_fdr_keep_open_calls(own);
}

void luge_fdr_handle(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
		     const void *bytes)
{
	luge_lane_handle(kind, position, number, value, bytes, &luge_fdr_lanes, LUGE_XRAY_FDR,
			 log_event);
}

void luge_fdr_work(struct luge_lane *lane, const struct luge_sled_report *report, uint64_t ticks)
{
	log_event(lane, report, ticks);
}
