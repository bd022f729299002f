/* store/blocks.h and block_copy.h. A thread writes entries whose times count 1, 2, 3 and so on, and
 * the tests ask which of those numbers the file holds. */
#include "common/pack/unpack.h"
#include "tests/unit/runtime/fixture.h"

#include "runtime/store/block_copy.h"
#include "runtime/store/slow_calls.h"

enum { RING = 128 << 10, ENTRY_SIZE = LUGE_ENTRY_WORDS * 4, MOST_ENTRIES = 1 << 20, SEEDS = 8 };
enum { RING_ENTRIES = RING / ENTRY_SIZE, ENTRY_HEAD = 7 << 2 | LUGE_KIND_ENTRY };

static struct luge_file file;
static struct luge_directory directory;
static struct luge_journal journal = { .directory = &directory };
static struct luge_arena arena;
static struct luge_blocks blocks;
static uint64_t sequence;
static uint32_t written;
static enum luge_loss first_loss;

static void set_up(void)
{
	prepare_runtime();
	enter_guard();
	open_trace(&file, INT64_MAX);
}

static void tear_down(void)
{
	remove_trace(&file);
}

static bool advance(bool is_full)
{
	const enum luge_loss loss = luge_blocks_advance(&blocks, is_full);

	first_loss = first_loss ? first_loss : loss;
	if (!blocks.current)
		return false;
	blocks.current->chunk->chunk.time = luge_clock_pair();
	luge_blocks_begin(&blocks, ++sequence);
	return true;
}

static void begin(uint64_t ring_size)
{
	luge_arena_blank(&arena);
	if (ring_size)
		join_recorder(&journal, &file, ring_size);
	blocks = (struct luge_blocks){
		.arena = &arena, .file = &file, .directory = &directory, .ring_size = ring_size
	};
	ck_assert(advance(false));
}

/* NULL if the thread cannot go on. */
static uint32_t *reserve(void)
{
	if (blocks.current->used + LUGE_ENTRY_WORDS > blocks.current->capacity &&
	    !luge_blocks_widen(&blocks) && !advance(true))
		return NULL;
	blocks.current->used += LUGE_ENTRY_WORDS;
	return luge_block_words(blocks.current) + blocks.current->used - LUGE_ENTRY_WORDS;
}

static void fill(volatile uint32_t *record, uint32_t number)
{
	record[0] = ENTRY_HEAD;
	record[2] = ~number;
	record[1] = number;
}

static bool write_entries(uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t *record = reserve();

		if (!record)
			return false;
		fill(record, ++written);
	}
	return true;
}

struct found {
	uint8_t times[MOST_ENTRIES]; /* by number */
	uint32_t count;
	uint32_t lowest;
	uint32_t highest;
	uint32_t torn;
	uint32_t live_blocks;
};

static void find_entries(const struct luge_chunk *chunk, void *context)
{
	const struct luge_events_chunk *block = (const void *)chunk;
	const uint32_t *words = (const uint32_t *)(block + 1);
	struct found *found = context;

	if (chunk->type != LUGE_CHUNK_EVENTS && chunk->type != LUGE_CHUNK_PACKED)
		return;

	size_t count = block->sequence ? (chunk->size - sizeof *block) / sizeof *words : 0;

	if (chunk->type == LUGE_CHUNK_PACKED) {
		static struct luge_unpacker unpacker;
		static uint32_t unpacked[LUGE_PACKED_MOST_WORDS];

		memcpy((char *)&unpacker + offsetof(struct luge_unpacker, head), chunk,
		       chunk->size);
		ck_assert(luge_unpack(&unpacker, unpacked));
		words = unpacked;
		count = unpacker.head.words;
	}
	found->live_blocks += block->live;
	for (size_t at = 0; at < count; at += luge_record_words(words[at])) {
		if (words[at] != ENTRY_HEAD)
			continue;

		const uint32_t number = words[at + 1];

		if (!number || words[at + 2] != ~number) {
			found->torn++;
			continue;
		}
		found->times[number % MOST_ENTRIES]++;
		found->lowest = !found->count++ || number < found->lowest ? number : found->lowest;
		found->highest = number > found->highest ? number : found->highest;
	}
}

static const struct found *entries_in(const struct luge_file *trace)
{
	static struct found found;

	memset(&found, 0, sizeof found);
	each_chunk(trace, find_entries, &found);
	return &found;
}

static bool has_each_once(const struct found *found, uint32_t first, uint32_t last)
{
	for (uint32_t number = first; number <= last; number++)
		if (found->times[number] != 1)
			return false;
	return true;
}

START_TEST(without_a_ring_the_file_has_every_entry_once_at_any_moment)
{
	uint64_t seed = (uint64_t)_i;

	begin(0);
	for (int round = 0; round < 12; round++) {
		ck_assert(write_entries(1 + random_below(&seed, round % 2 ? 20000 : 300)));
		/* As for a new thread, or a recording that was suspended. */
		if (!random_below(&seed, 3))
			ck_assert(advance(false));

		const struct found *found = entries_in(&file);

		ck_assert_uint_eq(found->count, written);
		ck_assert(has_each_once(found, 1, written));
	}
	ck_assert_int_eq(first_loss, LUGE_LOSS_NONE);
}
END_TEST

START_TEST(ring_holds_the_latest_entries_and_stays_within_its_size)
{
	uint64_t seed = (uint64_t)_i;
	const uint64_t ring_size = (uint64_t)RING << random_below(&seed, 4);

	begin(ring_size);
	ck_assert(write_entries(2 * ring_size / ENTRY_SIZE + random_below(&seed, 50000)));

	const struct found *found = entries_in(&file);

	ck_assert_uint_eq(found->highest, written);
	ck_assert(has_each_once(found, found->lowest, written));
	/* All but the block that was last blanked, and the headers. */
	ck_assert_uint_gt(found->count, ring_size / ENTRY_SIZE * 9 / 10);
	/* Beside a segment for the process, and a page each for the header, the directory and its
	 * three tables. */
	ck_assert_uint_le(file.header->end,
			  ring_size + directory.segment_size + 5 * (uint64_t)getpagesize());
}
END_TEST

START_TEST(blocks_of_an_incident_outlast_the_ring_and_others_do_not)
{
	begin(RING);
	ck_assert(write_entries(3 * RING_ENTRIES) && advance(false));

	const uint32_t first = written + 1;
	const uint64_t since = luge_clock_ticks() + 1;

	while (luge_clock_ticks() < since)
		continue;
	ck_assert(write_entries(RING_ENTRIES / 3));

	/* It wants as much time before it as it took. */
	const uint64_t now = luge_clock_ticks();
	struct luge_slow_call call = { .start_ticks = now - (now - since) / 2,
				       .end_ticks = now,
				       .process = file.process };

	luge_slow_calls_add(&directory, &call, 1);

	const uint32_t last = written;

	ck_assert(advance(false) && write_entries(3 * RING_ENTRIES));

	const struct found *found = entries_in(&file);

	ck_assert_uint_eq(found->lowest, first);
	ck_assert(has_each_once(found, first, last));
	ck_assert_uint_eq(found->times[last + 1], 0);
}
END_TEST

/* As when a signal handler interrupts a trampoline and writes for a long time. */
START_TEST(record_that_is_finished_late_lands_in_its_own_place)
{
	begin(_i ? RING : 0);
	ck_assert(write_entries(30000));

	uint32_t *interrupted = reserve();
	const uint32_t number = ++written;

	ck_assert(write_entries(100000));
	ck_assert_uint_eq(interrupted[0] | interrupted[1] | interrupted[2], 0);
	fill(interrupted, number);
	ck_assert_uint_eq(entries_in(&file)->times[number], 1);
	ck_assert(write_entries(100000));

	const struct found *found = entries_in(&file);

	ck_assert_uint_eq(found->times[number], !_i);
	ck_assert(has_each_once(found, _i ? found->lowest : 1, written));
}
END_TEST

START_TEST(padded_record_pins_no_block)
{
	begin(RING);
	ck_assert(write_entries(10));
	luge_blocks_pad(&blocks, reserve(), LUGE_ENTRY_WORDS);
	ck_assert(write_entries(2 * RING_ENTRIES));
	ck_assert_uint_gt(entries_in(&file)->lowest, RING_ENTRIES);
}
END_TEST

/* As when handlers leave by longjmp, so that their trampolines never go on. */
START_TEST(records_that_are_never_finished_take_bounded_room)
{
	begin(0);
	for (int i = 0; i < 30; i++)
		ck_assert(reserve() && write_entries(12000));
	ck_assert_int_eq(first_loss, LUGE_LOSS_NONE);
	ck_assert_uint_le(blocks.count, 3 * (1 + LUGE_PINS));
	ck_assert(has_each_once(entries_in(&file), 1, written));
}
END_TEST

START_TEST(full_file_stops_the_thread_and_keeps_all_that_it_wrote)
{
	file.header->max_size = 600 << 10;
	begin(0);
	ck_assert(!write_entries(MOST_ENTRIES - 1));
	ck_assert_int_eq(first_loss, LUGE_LOSS_MAX_SIZE);
	ck_assert_uint_le(file.header->end, file.header->max_size);
	ck_assert_uint_gt(written, 0);
	ck_assert(has_each_once(entries_in(&file), 1, written));
}
END_TEST

START_TEST(ring_that_cannot_grow_goes_on_in_the_blocks_that_it_has)
{
	file.header->max_size = RING;
	begin(RING);
	ck_assert(write_entries(3 * RING_ENTRIES));
	ck_assert_int_eq(first_loss, LUGE_LOSS_MAX_SIZE);

	const struct found *found = entries_in(&file);

	ck_assert_uint_eq(found->highest, written);
	ck_assert(has_each_once(found, found->lowest, written));
}
END_TEST

START_TEST(late_store_of_an_earlier_recording_misses_the_new_blocks)
{
	begin(RING);

	uint32_t *stale = reserve();

	begin(RING);
	ck_assert(write_entries(RING_ENTRIES / 2));
	fill(stale, MOST_ENTRIES - 1);
	ck_assert_uint_eq(entries_in(&file)->highest, written);
}
END_TEST

START_TEST(measure_takes_in_a_last_record_that_ends_in_zeros)
{
	const uint32_t words[10] = { ENTRY_HEAD, 1, 2, luge_other_head(LUGE_RECORD_PAUSE, 4), 5 };

	ck_assert_uint_eq(luge_block_measure(words, 10), 7);
	ck_assert_uint_eq(luge_block_measure(words, 6), 6);
	ck_assert_uint_eq(luge_block_measure(words + 5, 5), 0);
}
END_TEST

static const struct found *entries_in_copy(uint64_t since)
{
	struct luge_file snapshot = { 0 };
	struct luge_block_copies copies = { 0 };

	open_trace(&snapshot, INT64_MAX);
	ck_assert_int_eq(luge_blocks_copy(&copies, &blocks, since, &snapshot), LUGE_LOSS_NONE);
	luge_block_copies_free(&copies);

	const struct found *found = entries_in(&snapshot);

	luge_file_close(&snapshot);
	remove_trace(&snapshot);
	ck_assert_uint_eq(found->torn, 0);
	ck_assert_uint_eq(found->live_blocks, 0);
	return found;
}

START_TEST(copy_has_the_ring_but_for_its_unfinished_records)
{
	begin(RING);
	ck_assert(write_entries(2 * RING_ENTRIES));
	*reserve() = ENTRY_HEAD;
	ck_assert(write_entries(5));

	const uint32_t lowest = entries_in(&file)->lowest;
	const struct found *found = entries_in_copy(0);

	ck_assert_uint_eq(found->count, written - lowest + 1);
	ck_assert(has_each_once(found, lowest, written));
}
END_TEST

START_TEST(copy_leaves_out_blocks_that_ended_before_the_given_time)
{
	begin(RING);
	ck_assert(write_entries(RING_ENTRIES / 2) && advance(false) && write_entries(5));
	ck_assert_uint_eq(entries_in_copy(luge_clock_ticks() + 1)->count, 5);
}
END_TEST

static _Atomic uint32_t allowed;

static void *write_while_allowed(void *unused)
{
	enter_guard();
	for (uint32_t limit; (limit = allowed);)
		if (written < limit)
			write_entries(1);
	return unused;
}

START_TEST(copy_of_a_ring_that_is_being_written_invents_and_repeats_nothing)
{
	pthread_t writer;
	uint32_t copied = 0;

	begin(RING);
	ck_assert(write_entries(RING_ENTRIES));
	allowed = written;
	ck_assert_int_eq(pthread_create(&writer, NULL, write_while_allowed, NULL), 0);
	for (int round = 0; round < 30; round++) {
		allowed += 3 * RING_ENTRIES;

		const struct found *found = entries_in_copy(0);

		ck_assert_uint_le(found->highest, allowed);
		ck_assert_ptr_null(memchr(found->times, 2, sizeof found->times));
		copied += found->count;
	}
	allowed = 0;
	pthread_join(writer, NULL);
	ck_assert_uint_gt(copied, 0);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("blocks");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, without_a_ring_the_file_has_every_entry_once_at_any_moment, 0,
			    SEEDS);
	tcase_add_loop_test(tests, ring_holds_the_latest_entries_and_stays_within_its_size, 0,
			    SEEDS);
	tcase_add_test(tests, blocks_of_an_incident_outlast_the_ring_and_others_do_not);
	tcase_add_loop_test(tests, record_that_is_finished_late_lands_in_its_own_place, 0, 2);
	tcase_add_test(tests, padded_record_pins_no_block);
	tcase_add_test(tests, records_that_are_never_finished_take_bounded_room);
	tcase_add_test(tests, full_file_stops_the_thread_and_keeps_all_that_it_wrote);
	tcase_add_test(tests, ring_that_cannot_grow_goes_on_in_the_blocks_that_it_has);
	tcase_add_test(tests, late_store_of_an_earlier_recording_misses_the_new_blocks);
	tcase_add_test(tests, measure_takes_in_a_last_record_that_ends_in_zeros);
	tcase_add_test(tests, copy_has_the_ring_but_for_its_unfinished_records);
	tcase_add_test(tests, copy_leaves_out_blocks_that_ended_before_the_given_time);
	tcase_add_test(tests, copy_of_a_ring_that_is_being_written_invents_and_repeats_nothing);
	return run_suite("blocks", tests);
}
