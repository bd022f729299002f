/* Traces of version 2 at rest, and what must be read of them. */
#include "tests/unit/made_segments.h"
#include "tests/unit/suite.h"

static void start(void)
{
	made_start();

	const uint64_t segment = made_segment(LUGE_SEGMENT_DESCRIPTIONS);

	made_process(1, 0, "ring=64K");
	made_end_segment(segment);
}

static const char *story(void)
{
	return made_story(made_open((struct selection){ 0 }));
}

static const char *finished_story(void)
{
	made_finish_segmented((struct luge_file_header){ 0 });
	return story();
}

static uint64_t leaf_in_segment(enum luge_segment_content holds, uint64_t ns, uint32_t id)
{
	const uint64_t segment = made_segment(holds);

	made_leaf(ns, id, TOP);
	made_end_segment(segment);
	return segment;
}

START_TEST(blocks_are_read_from_segments_and_from_between_them)
{
	leaf_in_segment(LUGE_SEGMENT_KEPT, 10, 1);
	made_leaf(20, 2, TOP);
	writer_end_block(&made);
	leaf_in_segment(LUGE_SEGMENT_LIVE, 30, 3);
	ck_assert_str_eq(finished_story(), "1: 1@10()1 2@20()1 3@30()1 ");
}
END_TEST

START_TEST(stale_chunks_and_empty_segments_are_not_read)
{
	const uint64_t segment = made_segment(LUGE_SEGMENT_KEPT);

	made_leaf(10, 1, TOP);
	made_end_of_use(segment);
	made_leaf(20, 2, TOP);
	made_pad_segment(segment);
	MADE_SET(leaf_in_segment(LUGE_SEGMENT_LIVE, 30, 3), struct luge_segment_chunk, generation,
		 0);
	ck_assert_str_eq(finished_story(), "1: 1@10()1 ");
}
END_TEST

START_TEST(a_file_is_whole_up_to_what_its_last_segment_uses)
{
	const uint64_t segment = made_segment(LUGE_SEGMENT_LIVE);

	made_leaf(10, 1, TOP);
	made_end_of_use(segment);

	const off_t used = (off_t)made.size;

	made_pad_segment(segment);
	made_finish_segmented((struct luge_file_header){ 0 });
	ck_assert_int_eq(ftruncate(fileno(made.out->stream), used), 0);
	ck_assert_str_eq(story(), "1: 1@10()1 ");
	ck_assert_int_eq(ftruncate(fileno(made.out->stream), used - 1), 0);
	ck_assert_ptr_nonnull(strstr(story(), "1: 1@10()1 is cut short"));
	ck_assert_int_eq(ftruncate(fileno(made.out->stream), (off_t)segment - 64), 0);
	ck_assert_ptr_nonnull(strstr(story(), "is cut short"));
}
END_TEST

START_TEST(a_block_that_was_growing_is_not_damaged)
{
	const uint64_t block = leaf_in_segment(LUGE_SEGMENT_LIVE, 10, 1) + LUGE_CHUNK_ALIGN;

	MADE_SET(block, struct luge_chunk, size, SEGMENT_SIZE - LUGE_CHUNK_ALIGN);
	ck_assert_str_eq(finished_story(), "1: 1@10()1 ");
}
END_TEST

START_TEST(a_segment_that_uses_more_than_it_has_costs_only_itself)
{
	MADE_SET(leaf_in_segment(LUGE_SEGMENT_KEPT, 10, 1), struct luge_segment_chunk, used,
		 SEGMENT_SIZE + 1);
	leaf_in_segment(LUGE_SEGMENT_KEPT, 20, 2);
	ck_assert_str_eq(finished_story(), "1: 2@20()1 is damaged: 8.00 KiB could not be read\n");
}
END_TEST

START_TEST(leftovers_of_a_process_are_dropped_and_others_listed_once_in_order)
{
	made_thread(7, 7);
	leaf_in_segment(LUGE_SEGMENT_LIVE, 10, 1);
	made_thread(5, 5);
	leaf_in_segment(LUGE_SEGMENT_LIVE, 20, 2);
	made_process(5, 1, "");
	made_process(3, 2, "");
	made_process(5, 1, "");
	made_finish_segmented((struct luge_file_header){ 0 });

	struct walker *walker = made_open((struct selection){ 0 });

	ck_assert_uint_eq(walker->trace->process_count, 3);
	for (uint32_t at = 0; at < 3; at++)
		ck_assert_uint_eq(walker->trace->processes[at].pid, 2 * at + 1);
	ck_assert_str_eq(made_story(walker), "5: 2@20()1 ");
}
END_TEST

/* Bytes `from` up to `to` of a module of process 1, whose one function has this id and name. */
static void write_fragment(uint32_t id, const char *name, uint32_t from, uint32_t to)
{
	struct {
		struct luge_module_chunk module;
		struct luge_function_row row;
		char strings[32];
	} whole = { .module = { .chunk = { .magic = LUGE_CHUNK_MAGIC,
					   .type = LUGE_CHUNK_MODULE,
					   .size = sizeof whole,
					   .process = 1 },
				.first_id = id,
				.count = 1 },
		    .row.name = 4,
		    .strings = "/so" };
	struct luge_fragment_chunk fragment = { .chunk.type = LUGE_CHUNK_FRAGMENT,
						.serial = id,
						.whole_size = sizeof whole,
						.offset = from };

	snprintf(whole.strings + 4, sizeof whole.strings - 4, "%s", name);
	writer_chunk(&made, &fragment.chunk, sizeof fragment, (char *)&whole + from, to - from);
}

START_TEST(fragments_make_a_chunk_only_if_all_are_there)
{
	const uint64_t segment = made_segment(LUGE_SEGMENT_DESCRIPTIONS);

	write_fragment(20, "whole", 101, 128);
	write_fragment(21, "partial", 0, 50);
	write_fragment(20, "whole", 0, 50);
	made_end_segment(segment);
	write_fragment(21, "partial", 51, 128);
	write_fragment(20, "whole", 50, 101);
	write_fragment(20, "whole", 50, 101);
	made_leaf(10, 20, TOP);
	made_leaf(20, 21, TOP);
	made_finish_segmented((struct luge_file_header){ 0 });

	struct walker *walker = made_open((struct selection){ 0 });

	ck_assert_str_eq(walker->trace->functions[walker->trace->function_count - 1].symbol,
			 "whole");
	ck_assert_str_eq(made_story(walker), "1: 1@10()1 0@20()1 ");
}
END_TEST

START_TEST(a_gap_makes_up_no_long_call)
{
	made_entry(10, 1, TOP);
	made_leaf(20, 2, TOP - 64);
	made_gap();
	made_leaf(9000, 2, TOP - 64);
	made_exit(9010, 1, TOP);
	ck_assert_str_eq(finished_story(), "1: 1@10(2@20()1 )11! ~1@9000(2@9000()1 )10 ");
}
END_TEST

/* The rest are copies that `cp` made while the trace was being written. */

/* The head of a record of an unknown type. */
static uint32_t filler(uint32_t words)
{
	return words << 8 | 63 << 2;
}

static void write_run_chunk(uint32_t ended)
{
	struct luge_run_chunk run = { .chunk.type = LUGE_CHUNK_RUN, .begun = 1, .ended = ended };

	writer_chunk(&made, &run.chunk, sizeof run, NULL, 0);
}

START_TEST(a_block_that_was_caught_unfinished_is_not_joined_to_the_next)
{
	write_run_chunk(0);

	const uint64_t first = made_segment(LUGE_SEGMENT_LIVE);

	made_entry(10, 1, TOP);
	made_leave_segment(first, _i ? 0 : 50);

	const uint64_t second = made_segment(LUGE_SEGMENT_LIVE);

	made_exit(9000, 1, TOP);
	made_end_segment(second);
	ck_assert_str_eq(finished_story(), _i ? "1: 1@10()0! ~1@9000()0 " : "1: 1@10()8990 ");
}
END_TEST

START_TEST(nor_is_one_that_was_blanked_meanwhile_unless_its_end_has_a_cause)
{
	/* No cause, a long record, and a child of vfork. */
	static const char *const stories[] = { "1: 1@10()0! ~1@50()8950 ", "1: 1@10()8990 ",
					       "1: 1@10()8990 2: 2@60()1 " };

	write_run_chunk(0);

	const uint64_t first = made_segment(LUGE_SEGMENT_LIVE);

	made_entry(10, 1, TOP);
	memset(made.words + made.word_count, 0, 500 * sizeof *made.words);
	made.word_count += 500;
	made_leave_segment(first, 50);
	made.block.live = 0;
	made_pause(50, 0);
	made_pause(50, 0);
	if (_i == 1)
		writer_record(&made, filler(500), 51, NULL, 0);
	made_exit(9000, 1, TOP);
	if (_i == 2) {
		made_thread(1, 2);
		made.block.thread.pid = 2;
		made_leaf(60, 2, TOP - 64);
	}
	ck_assert_str_eq(finished_story(), stories[_i]);
}
END_TEST

START_TEST(records_of_a_later_lap_are_cut_off)
{
	write_run_chunk(0);

	const uint64_t segment = made_segment(LUGE_SEGMENT_LIVE);
	const uint64_t records = made.size + sizeof(struct luge_events_chunk);
	const uint64_t to_page = (4096 - records % 4096) / 4 - LUGE_ENTRY_WORDS;

	made_entry(10, 1, TOP);
	writer_record(&made, filler((uint32_t)to_page), 20, NULL, 0);
	made_exit(900000, 1, TOP);
	made_leave_segment(segment, _i ? 30 : 900001);
	ck_assert_str_eq(finished_story(), _i ? "1: 1@10()10! " : "1: 1@10()899990 ");
}
END_TEST

START_TEST(so_are_those_after_room_that_was_not_yet_filled)
{
	write_run_chunk((uint32_t)_i);

	const uint64_t segment = made_segment(LUGE_SEGMENT_LIVE);

	made_entry(10, 1, TOP);
	memset(made.words + made.word_count, 0, 100 * sizeof *made.words);
	made.word_count += 100;
	made_exit(9000, 1, TOP);
	made_end_segment(segment);
	/* A run that has ended was not copied while it ran. */
	ck_assert_str_eq(finished_story(), _i ? "1: 1@10()8990 " : "1: 1@10()0! ");
}
END_TEST

START_TEST(without_a_ring_the_copy_of_a_block_counts_once_its_thread_has_gone_on)
{
	made.block.live = 1;
	made_entry(10, 1, TOP);
	writer_end_block(&made);
	made.block.live = 0;
	made.block.sequence--;
	made_leaf(10, 1, TOP);
	made_entry(8000, 1, TOP);
	writer_end_block(&made);
	made_exit(9000, 1, TOP);
	made_finish();
	ck_assert_str_eq(story(), "1: 1@10()1 1@8000()1000 ");
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("segments");

	tcase_add_checked_fixture(tests, start, NULL);
	tcase_add_test(tests, blocks_are_read_from_segments_and_from_between_them);
	tcase_add_test(tests, stale_chunks_and_empty_segments_are_not_read);
	tcase_add_test(tests, a_file_is_whole_up_to_what_its_last_segment_uses);
	tcase_add_test(tests, a_block_that_was_growing_is_not_damaged);
	tcase_add_test(tests, a_segment_that_uses_more_than_it_has_costs_only_itself);
	tcase_add_test(tests, leftovers_of_a_process_are_dropped_and_others_listed_once_in_order);
	tcase_add_test(tests, fragments_make_a_chunk_only_if_all_are_there);
	tcase_add_test(tests, a_gap_makes_up_no_long_call);
	tcase_add_loop_test(tests, a_block_that_was_caught_unfinished_is_not_joined_to_the_next, 0,
			    2);
	tcase_add_loop_test(tests, nor_is_one_that_was_blanked_meanwhile_unless_its_end_has_a_cause,
			    0, 3);
	tcase_add_loop_test(tests, records_of_a_later_lap_are_cut_off, 0, 2);
	tcase_add_loop_test(tests, so_are_those_after_room_that_was_not_yet_filled, 0, 2);
	tcase_add_test(tests,
		       without_a_ring_the_copy_of_a_block_counts_once_its_thread_has_gone_on);
	return run_suite("segments", tests);
}
