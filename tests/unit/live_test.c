/* Traces that change while they are opened, and afterwards. */
#include "tests/unit/made_segments.h"
#include "tests/unit/suite.h"

#include <sys/mman.h>

static uint64_t blocks[3];

static void start(void)
{
	made_start();
	made_process(1, 0, "");
}

static uint64_t write_leaf(uint64_t ns, uint32_t id, bool is_live)
{
	const uint64_t offset = made.size;

	made.block.live = is_live;
	made_leaf(ns, id, TOP);
	writer_end_block(&made);
	return offset;
}

/* Turns the call that begins a block into one of f9. */
static void overwrite(uint64_t block)
{
	const uint32_t words[] = { 9 << 2 | LUGE_KIND_ENTRY, 900, TOP,
				   luge_exit_check(TOP, ID_BITS) | 9 << 2 | LUGE_KIND_EXIT, 901 };

	made_patch(block + sizeof(struct luge_events_chunk), words, sizeof words);
}

static void finish_and_lock(void)
{
	made_finish();
	made_lock(made_path(made.out));
}

/* Opening goes through a file without tables twice, and copies the live blocks in between. */
struct interruption {
	void (*change)(void);
	uint64_t offset; /* it comes when the first pass has got this far */
};

static void interrupt(void *context, enum progress_stage stage, uint64_t done, uint64_t total)
{
	struct interruption *interruption = context;

	(void)stage;
	(void)total;
	if (interruption->change && done >= interruption->offset) {
		interruption->change();
		interruption->change = NULL;
	}
}

/* Makes the change after the first pass. */
static const char *story_if(void (*change)(void))
{
	const struct made_path path = made_path(made.out);
	struct interruption interruption = { change, made.size };
	struct read_error error;
	struct trace *trace =
		trace_open(&(struct trace_files){ .paths = (const char *[]){ path.text },
						  .count = 1,
						  .progress = { interrupt, &interruption } },
			   &error);

	ck_assert(trace && !interruption.change);
	return made_story(
		walker_create(trace, &(struct selection){ 0 }, (struct progress){ 0 }, &error));
}

START_TEST(segments_that_change_after_opening_are_read_as_they_were)
{
	for (uint32_t at = 0; at < 3; at++) {
		const uint64_t segment = made_segment(at ? LUGE_SEGMENT_LIVE : LUGE_SEGMENT_KEPT);

		blocks[at] = write_leaf(10 * (uint64_t)(at + 1), at + 1, at);
		made_end_segment(segment);
	}
	made_finish_segmented((struct luge_file_header){ 0 });
	made_lock(made_path(made.out));

	struct walker *walker = made_open((struct selection){ 0 });

	for (size_t at = 0; at < 3; at++)
		overwrite(blocks[at]);
	ck_assert_str_eq(made_story(walker), "1: 1@10()1 2@20()1 3@30()1 ");
}
END_TEST

/* The first release takes no lock. */
START_TEST(a_file_is_live_while_a_process_of_it_on_this_host_has_it_mapped)
{
	struct luge_process_chunk process = { .chunk = { .type = LUGE_CHUNK_PROCESS, .process = 1 },
					      .pid = (uint32_t)getpid() };
	char texts[300] = "";

	gethostname(texts, 255);
	if (_i == 1)
		texts[0] ^= 1;
	writer_chunk(&made, &process.chunk, sizeof process, texts, strlen(texts) + 2);
	blocks[0] = write_leaf(10, 1, true);
	made_finish();
	if (_i != 2)
		ck_assert_ptr_ne(mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(made.out->stream), 0),
				 MAP_FAILED);

	struct walker *walker = made_open((struct selection){ 0 });

	overwrite(blocks[0]);
	ck_assert_uint_eq(walker->trace->process_count, 1);
	ck_assert_str_eq(made_story(walker), _i ? "1: 9@900()1 " : "1: 1@10()1 ");
}
END_TEST

/* The thread fills its block, copies it out, and goes on. So does a new thread. */
static void go_on(void)
{
	ck_assert_int_eq(fseek(made.out->stream, 0, SEEK_END), 0);
	made.block.sequence = 1;
	write_leaf(20, 2, false);
	MADE_SET(blocks[0], struct luge_events_chunk, sequence, 3);
	made_patch(blocks[0] + sizeof(struct luge_events_chunk),
		   (uint32_t[]){ 3 << 2 | LUGE_KIND_ENTRY, 30, TOP, 0, 0 }, 5 * sizeof(uint32_t));
	/* These stand for what comes after the live block has been read. */
	write_leaf(30, 3, false);
	write_leaf(40, 4, false);
	made_thread(1, 2);
	write_leaf(50, 5, false);
	MADE_SET(0, struct luge_file_header, end, made.size);
}

START_TEST(a_thread_ends_with_its_live_block_and_lacks_none_before_it)
{
	write_leaf(10, 1, false);
	blocks[0] = write_leaf(20, 2, true);
	finish_and_lock();
	ck_assert_str_eq(story_if(go_on), "1: 1@10()1 2@20()1 3@30()0! ");
}
END_TEST

/* An outgrown block stays live, and the larger one has gone to another thread. */
START_TEST(a_thread_that_has_ended_keeps_the_blocks_after_its_last_live_one)
{
	write_leaf(10, 1, true);
	write_leaf(20, 2, false);
	write_leaf(30, 3, false);
	finish_and_lock();
	ck_assert_str_eq(made_story(made_open((struct selection){ 0 })),
			 "1: 1@10()1 2@20()1 3@30()1 ");
}
END_TEST

START_TEST(what_is_half_written_is_neither_read_nor_called_damaged)
{
	made.block.live = 1;
	made_leaf(10, 1, TOP);
	made_entry(20, 2, TOP);
	made.words[made.word_count - 2] = 0;
	writer_end_block(&made);
	blocks[0] = write_leaf(30, 3, false);
	made_finish();
	MADE_SET(0, struct luge_file_header, end, made.size + 4096);
	MADE_SET(blocks[0], struct luge_chunk, size, 4096);
	made_lock(made_path(made.out));
	ck_assert_str_eq(made_story(made_open((struct selection){ 0 })), "1: 1@10()1 ");
}
END_TEST

START_TEST(a_profile_that_is_caught_in_an_update_adds_up)
{
	const struct luge_profile_node nodes[] = {
		{ 0 }, { .id = 1, .calls = 5, .exits = 6, .min_ticks = 7, .max_ticks = 0 }
	};
	struct luge_profile_chunk part = { .chunk = { .type = LUGE_CHUNK_PROFILE, .process = 1 },
					   .thread = { .stream = 1, .pid = 1, .tid = 1 },
					   .count = 2 };

	blocks[0] = made.size + sizeof part + sizeof *nodes;
	writer_chunk(&made, &part.chunk, sizeof part, nodes, sizeof nodes);
	finish_and_lock();

	struct walker *walker = made_open((struct selection){ 0 });

	MADE_SET(blocks[0], struct luge_profile_node, calls, 1000);

	struct stats *stats = made_stats(walker);

	ck_assert_uint_eq(stats->calls, 5);
	ck_assert_uint_eq(stats->totals.events, 10);
	ck_assert_uint_eq(stats->functions[0].max_ns, 7);
	stats_free(stats);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("live");

	tcase_add_checked_fixture(tests, start, NULL);
	tcase_add_test(tests, segments_that_change_after_opening_are_read_as_they_were);
	tcase_add_loop_test(tests, a_file_is_live_while_a_process_of_it_on_this_host_has_it_mapped,
			    0, 3);
	tcase_add_test(tests, a_thread_ends_with_its_live_block_and_lacks_none_before_it);
	tcase_add_test(tests, a_thread_that_has_ended_keeps_the_blocks_after_its_last_live_one);
	tcase_add_test(tests, what_is_half_written_is_neither_read_nor_called_damaged);
	tcase_add_test(tests, a_profile_that_is_caught_in_an_update_adds_up);
	return run_suite("live", tests);
}
