#include "runtime/event/append.h"

#include "runtime/clock.h"
#include "runtime/event/aside.h"
#include "runtime/record/refill.h"
#include "runtime/thread.h"

enum { ARGUMENT_WORDS = 4, EXCHANGES_BEFORE_REFILLING = 4, REFILLS_BEFORE_GIVING_UP = 64 };

/* Relaxed throughout: only this thread's own signal handlers compete, and the exchange fails if one
 * has cut in since the cursor was read. They could do so every time, so no loop here waits for
 * them. */
static struct luge_reservation try_reserve(struct luge_local *local, uint32_t words)
{
	for (int i = 0; i < EXCHANGES_BEFORE_REFILLING; i++) {
		uint64_t cursor = atomic_load_explicit(&local->cursor, memory_order_relaxed);
		const uint64_t now = luge_clock_ticks();
		const uint32_t generation =
			atomic_load_explicit(&luge_hot.generation, memory_order_relaxed);

		if ((uint16_t)cursor < CURSOR_ROOM + words - LUGE_ENTRY_WORDS ||
		    ((uint32_t)(now >> 32) ^ generation) !=
			    atomic_load_explicit(&local->epoch, memory_order_relaxed))
			break;
		if (atomic_compare_exchange_strong_explicit(
			    &local->cursor, &cursor, cursor + CURSOR_STEP((uint64_t)words),
			    memory_order_relaxed, memory_order_relaxed))
			return (struct luge_reservation){ (uint32_t *)(uintptr_t)(cursor >> 16),
							  (uint32_t)now | !(uint32_t)now };
	}
	return (struct luge_reservation){ 0 };
}

/* No refill may follow, as when the sled has just left the recording. The count is then left far
 * from showing room: were it to wrap, a handler's refill between a trampoline's addition and its
 * check of the epoch would let it store at a wild address. And a record left blank would pin its
 * block for good. Relaxed, as above; at worst a handler's refill is done twice. */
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

static bool is_losing(struct luge_local *local, const struct luge_recording *recording)
{
	const struct luge_writer *writer = luge_writer_of(local->thread, recording);

	return writer && writer->is_losing;
}

static struct luge_reservation reserve(struct luge_recording *recording, uint32_t words,
				       uint32_t *abandoned)
{
	struct luge_local *local = luge_os_local();
	struct luge_reservation got = { 0 };

	if (is_losing(local, recording))
		return got;
	if (!abandoned && !local->vforking)
		got = try_reserve(local, words);
	for (int i = 0; !got.record && i < REFILLS_BEFORE_GIVING_UP; i++) {
		struct luge_refill refill = { words, i ? NULL : abandoned, luge_clock_ticks(),
					      false };

		luge_aside(luge_refill, &refill);
		if (!refill.done)
			break;
		got = try_reserve(local, words);
	}
	return got;
}

/* An event that comes as the recording ends is not lost from it. */
static void count_loss(struct luge_recording *recording, uint64_t *counter)
{
	if (luge_recording_active == recording)
		luge_recording_count(counter, 1);
}

void luge_append_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		       uint64_t argument, uint32_t *abandoned)
{
	const bool is_entry = (tag & 3) == LUGE_KIND_ENTRY;
	const bool has_argument = tag & LUGE_TAG_ARGUMENT;
	const uint32_t head = tag & ~LUGE_TAG_TRAITS;
	const struct luge_reservation got =
		reserve(recording, luge_record_words(head) + (has_argument ? ARGUMENT_WORDS : 0),
			abandoned);
	volatile uint32_t *record = got.record;

	if (!record) {
		count_loss(recording, &recording->file.header->lost);
		return;
	}
	if (is_entry) {
		record[0] = head;
		record[2] = position;
	} else {
		record[0] =
			head | (position * LUGE_POSITION_HASH &
				atomic_load_explicit(&luge_hot.check_mask, memory_order_relaxed));
	}
	record[1] = got.time;
	if (has_argument) {
		record += LUGE_ENTRY_WORDS;
		record[0] = luge_other_head(LUGE_RECORD_ARGUMENT, ARGUMENT_WORDS);
		record[2] = (uint32_t)argument;
		record[3] = (uint32_t)(argument >> 32);
		record[1] = got.time;
	}
}

struct luge_reservation luge_append_begin(enum luge_record_type type, const uint32_t *words,
					  uint32_t count, const void *bytes, size_t size)
{
	struct luge_recording *recording = luge_recording_active;

	if (!recording || recording->options.profile || luge_os_local()->inside)
		return (struct luge_reservation){ 0 };

	const uint32_t total = 2 + count + (uint32_t)((size + 3) / 4);
	const struct luge_reservation got = reserve(recording, total, NULL);
	volatile uint32_t *record = got.record;

	if (!record) {
		count_loss(recording, &recording->file.header->lost_records);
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

/* In an order that leaves it void, or padding, after every store. */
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

void luge_append_pause(uint64_t since)
{
	const struct luge_recording *recording = luge_recording_active;
	struct luge_local *local = luge_os_local();
	struct luge_refill refill = { .since = since };

	if (recording && !local->inside && luge_writer_of(local->thread, recording))
		luge_aside(luge_refill, &refill);
}
