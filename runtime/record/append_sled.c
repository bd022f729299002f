#include "runtime/record/append.h"

#include "runtime/base/clock.h"
#include "runtime/base/side_stack.h"
#include "runtime/record/refill.h"
#include "runtime/record/ticker.h"
#include "runtime/record/writer.h"

enum { EXCHANGES_BEFORE_REFILLING = 4, REFILLS_BEFORE_GIVING_UP = 64 };

/* Relaxed throughout: only this thread's own signal handlers compete, and the exchange fails if one
 * has moved the cursor since it was read. A fast timer could make it fail every time, so the loops
 * in this file are bounded. */
static struct luge_reservation try_reserve(struct luge_local *local, uint32_t words,
					   uint64_t deadline)
{
	for (int i = 0; i < EXCHANGES_BEFORE_REFILLING; i++) {
		uint64_t cursor = atomic_load_explicit(&local->cursor, memory_order_relaxed);
		const uint64_t now = luge_clock_ticks();
		const uint32_t generation =
			atomic_load_explicit(&luge_hot.generation, memory_order_relaxed);

		if (now > deadline || (uint16_t)cursor < CURSOR_ROOM + words - LUGE_ENTRY_WORDS ||
		    ((uint32_t)(now >> 32) ^ generation) !=
			    atomic_load_explicit(&local->epoch, memory_order_relaxed))
			break;
		if (atomic_compare_exchange_strong_explicit(
			    &local->cursor, &cursor, cursor + CURSOR_STEP((uint64_t)words),
			    memory_order_relaxed, memory_order_relaxed))
			return (struct luge_reservation){
				.record = (uint32_t *)(uintptr_t)(cursor >> 16),
				.time = (uint32_t)now > LUGE_TIME_COARSE ? (uint32_t)now
									 : LUGE_TIME_COARSE + 1
			};
	}
	return (struct luge_reservation){ 0 };
}

/* A refill does not always follow a refusal: the recording may just have ended, or dropped this
 * function. So each refusal puts the cursor right itself, in two ways:
 *
 * - The count is reset to far below CURSOR_ROOM. Otherwise refusal after refusal would wrap it
 *   round to show room. If a signal handler then refilled between a trampoline's addition and its
 *   test of the epoch, that trampoline would store at a wild address.
 * - The address moves back over the record, if that is the last. Left blank, the record would pin
 *   its block.
 *
 * Relaxed, as above. At worst this undoes a handler's refill, which is then done again. */
uint32_t *luge_append_refused(uint32_t tag, uint32_t *record)
{
	struct luge_local *local = luge_os_local();
	const uint64_t size = luge_record_words(tag) * sizeof *record;
	uint64_t cursor = atomic_load_explicit(&local->cursor, memory_order_relaxed);
	const bool is_last = cursor >> 16 == (uintptr_t)record + size;
	const uint64_t closed = ((cursor >> 16) - (is_last ? size : 0)) << 16 | CURSOR_ROOM / 2;

	atomic_store_explicit(&local->fast_epoch, 0, memory_order_relaxed);
	atomic_store_explicit(&local->epoch, 0, memory_order_relaxed);
	/* If a handler has moved the cursor, it has also closed it or refilled. */
	if (!atomic_compare_exchange_strong_explicit(&local->cursor, &cursor,
						     cursor < LUGE_LOWEST_CURSOR ? 0 : closed,
						     memory_order_relaxed, memory_order_relaxed))
		return record;
	return is_last ? NULL : record;
}

/* Stores the wait first, if there is room for both. */
static struct luge_reservation reserve_after(struct luge_local *local, const struct luge_wait *wait,
					     uint32_t words)
{
	const uint32_t wait_words = luge_wait_words(wait);
	struct luge_reservation got = try_reserve(local, wait_words + words, LUGE_NO_DEADLINE);

	if (got.record && wait_words) {
		luge_wait_put(got.record, wait, got.time);
		got.record += wait_words;
	}
	return got;
}

/* A tick that comes during a refill is passed over, since that time is no function's. A late one is
 * not: it stands for time before the refill too. */
static struct luge_reservation reserve_words(struct luge_recording *recording, uint32_t words,
					     uint32_t *refused, bool is_coarse, uint32_t *tick,
					     struct luge_wait *wait)
{
	struct luge_local *local = luge_os_local();
	struct luge_writer *writer = luge_writer_of(local->thread, recording);
	const bool may_have_room = !refused && !local->vforking;
	struct luge_reservation got = { 0 };

	if (writer && writer->is_losing && luge_clock_ticks() < writer->retry_ticks)
		return got;
	if (may_have_room)
		got = try_reserve(local, words,
				  atomic_load_explicit(&local->deadline, memory_order_relaxed));
	if (!got.record && writer)
		*wait = luge_waits_take(recording, &writer->waits, luge_clock_ticks(), is_coarse);
	if (!got.record && may_have_room)
		got = reserve_after(local, wait, words);
	for (int i = 0; !got.record && i < REFILLS_BEFORE_GIVING_UP; i++) {
		struct luge_refill refill = { .words = words,
					      .refused = i ? NULL : refused,
					      .since = luge_clock_ticks(),
					      .wait = i ? NULL : wait };

		luge_on_side_stack(luge_refill, &refill);
		if (!refill.done)
			break;
		if (*tick != LUGE_NO_TICK && !luge_ticker_lateness_after(*tick))
			*tick = luge_ticker_offer(local, false);
		got = try_reserve(local, words, LUGE_NO_DEADLINE);
	}
	return got;
}

static enum luge_record_type weigh_tick(struct luge_recording *recording,
					const struct luge_wait *wait, uint32_t former)
{
	struct luge_writer *writer = luge_writer_of(luge_os_local()->thread, recording);

	return writer && luge_waits_weigh_tick(recording, &writer->waits, wait, former,
					       luge_clock_ticks())
		       ? LUGE_RECORD_TICK
		       : LUGE_RECORD_WAKE;
}

/* Stores a record for the tick first, if one has come. The thread takes that up only once
 * try_reserve() has found the generation unchanged. */
static struct luge_reservation reserve(struct luge_recording *recording, uint32_t words,
				       uint32_t *refused, bool is_coarse)
{
	struct luge_local *local = luge_os_local();
	const uint32_t former = luge_tick_of(local);
	uint32_t tick = luge_ticker_offer(local, is_coarse);
	const bool has_ticked = tick != LUGE_NO_TICK && tick != former;
	const uint32_t late_us = has_ticked ? luge_ticker_lateness_after(former) : 0;
	/* A word of zero would make each refill look through the block for unfinished records. */
	const uint32_t tick_words = has_ticked ? LUGE_TICK_WORDS + (late_us != 0) : 0;
	struct luge_wait wait = { 0 };
	struct luge_reservation got =
		reserve_words(recording, words + tick_words, refused, is_coarse, &tick, &wait);

	luge_take_up_tick(local, got.record ? tick : LUGE_NO_TICK);
	got.is_ticking = tick != LUGE_NO_TICK;
	if (got.record && has_ticked) {
		got.record[0] = luge_other_head(weigh_tick(recording, &wait, former), tick_words);
		if (late_us)
			got.record[2] = late_us;
		got.record[1] = got.time;
		got.record += tick_words;
	}
	return got;
}

/* In every record the head is stored first and the time last, as common/format.h demands. */
static void append_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
			 uint64_t argument, uint32_t *refused)
{
	const bool is_entry = (tag & 3) == LUGE_KIND_ENTRY;
	const bool has_argument = tag & LUGE_TAG_ARGUMENT;
	const bool is_coarse = tag & LUGE_TAG_COARSE;
	const uint32_t head = luge_tag_head(tag);
	const struct luge_reservation got = reserve(
		recording, luge_record_words(head) + (has_argument ? LUGE_ARGUMENT_WORDS : 0),
		refused, is_coarse);
	volatile uint32_t *record = got.record;

	if (!record) {
		luge_recording_count_lost(recording, &recording->file.header->lost, 1);
		luge_recording_tell_lost(recording, tag);
		return;
	}
	if (is_entry) {
		record[0] = head;
		record[2] = position;
	} else {
		record[0] = head | luge_masked_exit_check(
					   position, atomic_load_explicit(&luge_hot.check_mask,
									  memory_order_relaxed));
	}
	record[1] = is_coarse && got.is_ticking ? LUGE_TIME_COARSE : got.time;
	if (has_argument) {
		record += LUGE_ENTRY_WORDS;
		record[0] = luge_other_head(LUGE_RECORD_ARGUMENT, LUGE_ARGUMENT_WORDS);
		record[2] = (uint32_t)argument;
		record[3] = (uint32_t)(argument >> 32);
		record[1] = got.time;
	}
}

const struct luge_sink luge_block_sink = { .take = append_event,
					   .has_blocks = true,
					   .exact_route = LUGE_ROUTE_FAST,
					   .coarse_route = LUGE_ROUTE_COARSE };

struct luge_reservation luge_append_begin(enum luge_record_type type, const uint32_t *words,
					  uint32_t count, const void *bytes, size_t size)
{
	struct luge_recording *recording = luge_recordings.active;

	if (!recording || !recording->sink->has_blocks || luge_os_local()->inside)
		return (struct luge_reservation){ 0 };

	const uint32_t total = 2 + count + (uint32_t)((size + 3) / 4);
	const struct luge_reservation got = reserve(recording, total, NULL, false);
	volatile uint32_t *record = got.record;

	if (!record) {
		luge_recording_count_lost(recording, &recording->file.header->lost_records, 1);
		return got;
	}
	record[0] = luge_other_head(type, total);
	for (uint32_t i = 0; i < count; i++)
		record[2 + i] = words[i];
	for (size_t i = 0; i < size; i++)
		((volatile uint8_t *)(record + 2 + count))[i] = ((const uint8_t *)bytes)[i];
	return got;
}

void luge_append_commit(struct luge_reservation reservation)
{
	if (reservation.record)
		reservation.record[1] = reservation.time;
}

/* Turns the record into padding. The time goes last and the head just before it, so a crash at any
 * point leaves either a void record or padding. */
void luge_append_cancel(struct luge_reservation reservation)
{
	volatile uint32_t *record = reservation.record;

	if (!record)
		return;
	for (uint32_t i = luge_record_words(record[0]) - 1; i > 1; i--)
		record[i] = luge_other_head(LUGE_RECORD_PAD, 1);
	record[0] = luge_other_head(LUGE_RECORD_PAD, 1);
	record[1] = luge_other_head(LUGE_RECORD_PAD, 1);
}

void luge_append_record(enum luge_record_type type, const uint32_t *words, uint32_t count,
			const void *bytes, size_t size)
{
	luge_append_commit(luge_append_begin(type, words, count, bytes, size));
}

void luge_append_value(uint32_t id, uint32_t position, const struct luge_value *value)
{
	const size_t label_size = value->label_size & LUGE_LONGEST_LABEL;
	const uint32_t words[] = { position, id,
				   value->kind | (uint32_t)label_size << 8 | value->size << 16 };
	uint8_t bytes[LUGE_LONGEST_LABEL + LUGE_LONGEST_VALUE];

	for (size_t i = 0; i < label_size; i++)
		bytes[i] = (uint8_t)value->label[i];
	for (size_t i = 0; i < value->size; i++)
		bytes[label_size + i] = ((const uint8_t *)value->bytes)[i];
	luge_append_record(LUGE_RECORD_VALUE, words, 3, bytes, label_size + value->size);
}

void luge_append_pause(uint64_t since)
{
	const struct luge_recording *recording = luge_recordings.active;
	struct luge_local *local = luge_os_local();
	struct luge_refill refill = { .since = since };

	if (recording && !local->inside && luge_writer_of(local->thread, recording))
		luge_on_side_stack(luge_refill, &refill);
}
