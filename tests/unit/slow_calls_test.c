/* Tables of slow calls beside events that have all, some or nothing of them. */
#include "reader/queries/slow_calls.h"
#include "tests/unit/made_segments.h"
#include "tests/unit/suite.h"

/* Times are in microseconds here, and the runtime's own readings 50 ns from the events. */
enum { US = 1000, LAG = 50 };

static struct luge_slow_call rows[8];
static size_t row_count;
static struct luge_file_header header;

static void start(void)
{
	made_start();
	made_process(1, 0, "ring=64K when=f1>1us only=f* when=f2>1us");
	row_count = 0;
	header = (struct luge_file_header){ 0 };
}

static void enter(uint64_t us, uint32_t id, uint32_t depth)
{
	made_entry(us * US - LAG, id, TOP - 64 * depth);
}

static void leave(uint64_t us, uint32_t id, uint32_t depth)
{
	made_exit(us * US + LAG, id, TOP - 64 * depth);
}

static void call(uint64_t from_us, uint64_t to_us, uint32_t id, uint32_t depth)
{
	enter(from_us, id, depth);
	leave(to_us, id, depth);
}

/* A call of f1 in thread 1. */
static struct luge_slow_call *list(uint64_t from_us, uint64_t to_us, uint32_t flags)
{
	rows[row_count] = (struct luge_slow_call){
		++header.slow_calls, from_us * US, to_us * US, .process = 1, .names = 1,
		.stream = 1,         .pid = 1,     .tid = 1,   .id = 1,      .flags = flags
	};
	return &rows[row_count++];
}

static void write_directory(struct luge_directory_chunk directory)
{
	directory.chunk.type = LUGE_CHUNK_DIRECTORY;
	writer_chunk(&made, &directory.chunk, sizeof directory, NULL, 0);
}

static void finish(void)
{
	made_table(LUGE_TABLE_SLOW_CALLS, rows, row_count);
	made_finish_segmented(header);
}

static int rounded(uint64_t ns)
{
	return (int)((ns + US / 2) / US);
}

static void tell_call(struct made_story *story, const struct slow_call *slow)
{
	static const char *const histories[] = { " none", " partial", " whole" };
	const struct tree *tree = &slow->tree;

	ck_assert_uint_eq(tree->nodes[1].total_ns, slow->call.duration_ns);
	MADE_TELL(story, "%u@%d+%d%s%s", slow->tid, rounded(slow->call.start_ns),
		  rounded(slow->call.duration_ns),
		  slow->call.flags & (CALL_LEFT | CALL_OPEN) ? "!" : "",
		  slow->listed ? histories[slow->listed->history] : "");
	for (uint32_t node = 1; (node = tree_next(tree, node));)
		MADE_TELL(story, " %.*sf%u=%d", (int)tree->nodes[node].depth - 2, ">>>",
			  made_id(story->walker, tree->nodes[node].function),
			  rounded(tree->nodes[node].total_ns));
	for (size_t at = 0; at < slow->throttled_count; at++)
		MADE_TELL(story, " off:f%u", made_id(story->walker, slow->throttled[at]));
	MADE_TELL(story, "; ");
}

/* Each call of f1 as "tid@start+length", with ! if it did not return, its history and its callees.
 */
static const char *slowest_with(struct selection selection)
{
	static struct made_story story;
	struct read_error error;

	story = (struct made_story){ .walker = made_open(selection) };

	struct slow_calls *slow = slow_calls_find(story.walker, "f1", SIZE_MAX, &error);

	ck_assert_ptr_nonnull(slow);
	ck_assert_uint_eq(slow->seen, slow->count);
	for (size_t at = 0; at < slow->count; at++)
		tell_call(&story, &slow->calls[at]);
	slow_calls_free(slow);
	made_close(story.walker);
	return story.text;
}

static const char *slowest(void)
{
	finish();
	return slowest_with((struct selection){ 0 });
}

static const char *warnings(void)
{
	struct walker *walker = made_open((struct selection){ 0 });
	const char *text = made_warnings(walker->trace);

	made_close(walker);
	return text;
}

START_TEST(a_call_that_stands_in_the_events_and_both_tables_is_shown_once)
{
	call(5, 6, 1, 0);
	enter(10, 1, 0);
	call(20, 50, 2, 1);
	leave(100, 1, 0);
	made_table(LUGE_TABLE_INCIDENTS, list(10, 60, LUGE_SLOW_RUNNING), 1);
	rows->end_ticks = 100 * (uint64_t)US;
	rows->flags = 0;
	made_table(LUGE_TABLE_INCIDENTS,
		   (struct luge_slow_call[]){ { .id = 1 }, { LUGE_SLOW_BUSY, .id = 1 } }, 2);
	ck_assert_str_eq(slowest(), "1@10+90 whole f2=30; 1@5+1; ");
	ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(recursive_calls_each_get_their_own_row)
{
	enter(10, 1, 0);
	call(10, 11, 1, 1);
	call(20, 80, 1, 1);
	leave(100, 1, 0);
	list(20, 80, 0);
	list(10, 100, 0);
	ck_assert_str_eq(slowest(), "1@10+90 whole f1=61; 1@20+60 whole; 1@10+1; ");
}
END_TEST

START_TEST(a_call_with_no_events_and_no_process_is_named_and_selected)
{
	static const char *const seven[] = { "7" };
	static const char *const made_name[] = { "made" };
	static const char *const other[] = { "f2" };
	struct luge_slow_call *row = list(10, 100, 0);

	row->process = row->stream = row->pid = row->tid = 7;
	call(200, 205, 1, 0);
	ck_assert_str_eq(slowest(), "7@10+90 none; 1@200+5; ");
	ck_assert_str_eq(warnings(), "lacks the history of 1 of its 1 slow call\n");
	ck_assert_str_eq(slowest_with((struct selection){ .threads = { seven, 1 } }),
			 "7@10+90 none; ");
	ck_assert_str_eq(slowest_with((struct selection){ .threads = { other, 1 } }), "");
	ck_assert_str_eq(slowest_with((struct selection){ .processes = { seven, 1 } }),
			 "7@10+90 none; ");
	ck_assert_str_eq(
		slowest_with((struct selection){ .processes = { made_name, 1 }, .to_ns = 40000 }),
		"7@10+30! none; ");
	ck_assert_str_eq(slowest_with((struct selection){ .from_ns = 150000 }), "1@200+5; ");
	ck_assert_str_eq(slowest_with((struct selection){ .min_duration_ns = 91000 }), "");
	ck_assert_str_eq(slowest_with((struct selection){ .functions = { other, 1 } }), "");
}
END_TEST

static void write_call_with_gaps(void)
{
	enter(10, 1, 1);
	call(20, 25, 2, 2);
	made_gap();
	call(3000, 3004, 4, 3);
	leave(3010, 3, 2);
	made_gap();
	call(8000, 8005, 2, 2);
	leave(9000, 1, 1);
	call(9100, 9200, 2, 1);
	leave(9500, 5, 0);
	list(10, 9000, 0);
}

START_TEST(a_call_that_gaps_cut_keeps_its_length_and_all_its_pieces)
{
	write_call_with_gaps();
	ck_assert_str_eq(slowest(), "1@10+8990 partial f2=10 f3=10 >f4=4; ");
	ck_assert_str_eq(
		warnings(),
		"lacks part of the history of 1 of its 1 slow call: a call outlasted its ring\n");
}
END_TEST

START_TEST(a_window_clips_it)
{
	write_call_with_gaps();
	finish();
	ck_assert_str_eq(slowest_with((struct selection){ .from_ns = 22000, .to_ns = 8500000 }),
			 "1@22+8478! partial f3=10 >f4=4 f2=8; ");
	ck_assert_str_eq(slowest_with((struct selection){ .from_ns = 8900000 }),
			 "1@8900+100 partial; ");
}
END_TEST

START_TEST(a_call_that_is_open_at_an_earlier_gap_is_another)
{
	enter(10, 1, 0);
	made_gap();
	call(15, 16, 2, 0);
	call(20, 100, 1, 0);
	list(20, 100, 0);
	ck_assert_str_eq(slowest(), "1@20+80 whole; 1@10+0!; ");
}
END_TEST

START_TEST(an_unwound_call_ends_when_the_list_says_and_not_at_the_next_event)
{
	enter(5, 1, 0);
	enter(10, 1, 0);
	enter(20, 2, 1);
	call(9000, 9001, 3, 0);
	list(10, 100, LUGE_SLOW_UNWOUND);
	ck_assert_str_eq(slowest(), "1@10+90! whole f2=80; 1@5+5!; ");
}
END_TEST

START_TEST(a_call_that_hangs_lasts_although_its_thread_is_silent)
{
	const uint64_t segment = made_segment(LUGE_SEGMENT_LIVE);

	enter(10, 1, 0);
	enter(20, 2, 1);
	/* If the thread went on to a block that is gone, nothing says that f2 was the one to hang.
	 */
	made_leave_segment(segment, _i ? 30 * US : 0);
	list(10, 9000, LUGE_SLOW_RUNNING);
	ck_assert_str_eq(slowest(),
			 _i ? "1@10+8990! partial f2=0; " : "1@10+8990! whole f2=8980; ");
}
END_TEST

START_TEST(one_that_loops_has_what_is_left_of_its_callees)
{
	made_gap();
	call(8000, 8005, 2, 1);
	call(8010, 8015, 2, 1);
	list(10, 9000, LUGE_SLOW_RUNNING);
	ck_assert_str_eq(slowest(), "1@10+8990! partial f2=10; ");
}
END_TEST

START_TEST(a_call_whose_events_went_to_a_live_recording_did_not_wait_in_its_callee)
{
	const uint64_t segment = made_segment(LUGE_SEGMENT_LIVE);

	enter(10, 1, 0);
	enter(20, 2, 1);
	made_end_segment(segment);
	list(10, 9000, LUGE_SLOW_SUSPENDED);
	ck_assert_str_eq(slowest(), "1@10+8990 partial f2=0; ");
	ck_assert_ptr_nonnull(strstr(warnings(), "'luge record -p' took the events"));
}
END_TEST

START_TEST(what_is_missing_is_counted_from_what_the_file_holds)
{
	list(1, 5, 0);
	list(8, 20, 0);
	list(30, 40, 0);
	made_gap();
	call(15, 16, 2, 1);
	leave(20, 1, 0);
	call(30, 40, 1, 0);
	header.slow_calls = 7;
	header.slow_skipped = 7;
	header.max_size = 1 << 20;
	header.loss = LUGE_LOSS_DISK_FULL;
	writer_end_block(&made);
	write_directory((struct luge_directory_chunk){
		.displaced = 1, .dropped_ended = 1, .triggers_matched = 6 });
	write_directory((struct luge_directory_chunk){
		.evicted = 1, .dropped_ended = 2, .dropped_died = 1, .triggers_seen = 2 });
	finish();
	ck_assert_str_eq(
		warnings(),
		"lacks the history of 5 of its 7 slow calls (4 not even listed), and part of "
		"that of 1 more: they came faster than one a second; the trace reached "
		"max_size, 1.00 MiB; the disk was full\n"
		"no longer holds the events of 3 processes that ended and 1 that died: their "
		"room was used again\n"
		"'when' never saw a call of 'f2'. If that ran, its calls may have been "
		"inlined: mark it __attribute__((noinline))\n");
}
END_TEST

START_TEST(a_file_without_tables_goes_by_its_header)
{
	made_finish_segmented((struct luge_file_header){ .slow_calls = 7, .slow_skipped = 2 });
	ck_assert_str_eq(
		warnings(),
		"lacks the history of 2 of its 7 slow calls: they came faster than one a second\n");
}
END_TEST

START_TEST(functions_that_were_throttled_during_a_call_are_named_in_children_too)
{
	made_switch(1 * US, 2, LUGE_SWITCH_THROTTLED);
	made_switch(2 * US, 3, LUGE_SWITCH_THROTTLED);
	made_switch(3 * US, 4, LUGE_SWITCH_UNPATCHED);
	made_switch(5 * US, 3, LUGE_SWITCH_RESUMED);
	call(10, 100, 1, 0);
	made_switch(50 * US, 5, LUGE_SWITCH_THROTTLED);
	made_switch(60 * US, 5, LUGE_SWITCH_RESUMED);
	made_switch(150 * US, 6, LUGE_SWITCH_THROTTLED);
	made_thread(2, 2);

	const uint64_t child = made.size;

	made_process(2, 1, "");
	MADE_SET(child, struct luge_chunk, time.ticks, 55 * US);
	call(200, 210, 1, 0);
	header.flags = LUGE_FILE_BUDGET;
	ck_assert_str_eq(slowest(), "1@10+90 off:f5 off:f2; 2@200+10 off:f5 off:f2; ");
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("slow calls");

	tcase_add_checked_fixture(tests, start, NULL);
	tcase_add_test(tests, a_call_that_stands_in_the_events_and_both_tables_is_shown_once);
	tcase_add_test(tests, recursive_calls_each_get_their_own_row);
	tcase_add_test(tests, a_call_with_no_events_and_no_process_is_named_and_selected);
	tcase_add_test(tests, a_call_that_gaps_cut_keeps_its_length_and_all_its_pieces);
	tcase_add_test(tests, a_window_clips_it);
	tcase_add_test(tests, a_call_that_is_open_at_an_earlier_gap_is_another);
	tcase_add_test(tests, an_unwound_call_ends_when_the_list_says_and_not_at_the_next_event);
	tcase_add_loop_test(tests, a_call_that_hangs_lasts_although_its_thread_is_silent, 0, 2);
	tcase_add_test(tests, one_that_loops_has_what_is_left_of_its_callees);
	tcase_add_test(tests,
		       a_call_whose_events_went_to_a_live_recording_did_not_wait_in_its_callee);
	tcase_add_test(tests, what_is_missing_is_counted_from_what_the_file_holds);
	tcase_add_test(tests, a_file_without_tables_goes_by_its_header);
	tcase_add_test(tests,
		       functions_that_were_throttled_during_a_call_are_named_in_children_too);
	return run_suite("slow calls", tests);
}
