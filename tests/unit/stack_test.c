/* Short sequences of records, and the calls that must be made of them. */
#include "tests/unit/made_trace.h"
#include "tests/unit/suite.h"

#include <string.h>

enum { TOP = 0x70000000 };

static char told[1024];

#define TELL(...) snprintf(told + strlen(told), sizeof told - strlen(told), __VA_ARGS__)

static void tell_enter(void *walker, const struct trace_call *call, size_t depth)
{
	(void)depth;
	TELL("%s%u@%d(", call_is_counted(call) ? "" : "~", made_id(walker, call->function),
	     (int)call->start_ns);
}

static void tell_leave(void *walker, const struct trace_call *call, size_t depth)
{
	(void)walker;
	(void)depth;
	TELL(")%d%s ", (int)call->duration_ns, call->flags & (CALL_LEFT | CALL_OPEN) ? "!" : "");
}

/* A call is "id@start(callees)duration", with ~ if it is not counted and ! if it had no exit. */
static const char *calls_with(struct selection selection)
{
	made_finish();

	struct walker *walker = made_open(selection);

	*told = '\0';
	made_walk(walker, &(struct trace_visitor){
				  .context = walker, .enter = tell_enter, .leave = tell_leave });
	made_close(walker);
	return told;
}

static const char *calls(void)
{
	return calls_with((struct selection){ 0 });
}

START_TEST(an_exit_in_recursion_ends_the_frame_at_its_position)
{
	made_entry(10, 1, TOP);
	made_entry(20, 1, TOP - 64);
	made_entry(30, 1, TOP - 128);
	made_exit(40, 1, TOP);
	ck_assert_str_eq(calls(), "1@10(1@20(1@30()10! )20! )30 ");
}
END_TEST

START_TEST(a_handler_nests_under_what_it_interrupts_wherever_its_stack_is)
{
	/* Far below, just below, inside the caller's frame, just above, far above. */
	static const int offsets[] = { -0x10000000, -80000, -4000, 20000, 0x10000000 };

	made_entry(10, 1, TOP);
	made_entry(20, 2, TOP - 40000);
	made_leaf(30, 3, TOP + (uint32_t)offsets[_i]);
	made_exit(40, 2, TOP - 40000);
	made_exit(50, 1, TOP);
	ck_assert_str_eq(calls(), "1@10(2@20(3@30()1 )20 )40 ");
}
END_TEST

START_TEST(a_call_above_frames_that_never_return_follows_their_unwinding)
{
	made_entry(10, 1, TOP);
	made_entry(20, 2, TOP - 40000);
	made_leaf(30, 3, TOP - 4000);
	made_exit(50, 1, TOP);
	ck_assert_str_eq(calls(), "1@10(2@20()10! 3@30()1 )40 ");
}
END_TEST

START_TEST(an_unwinding_ends_the_calls_at_and_below_its_position)
{
	/* The place of the second call, just under the first, and far above them all. */
	static const uint32_t positions[] = { TOP - 64, TOP - 1, TOP + (4 << 20) };

	made_entry(10, 1, TOP);
	made_entry(20, 2, TOP - 64);
	made_entry(30, 3, TOP - 128);
	writer_record(&made, luge_other_head(LUGE_RECORD_UNWIND, 3), 40, &positions[_i], 4);
	made_leaf(500, 4, TOP - 192);
	ck_assert_str_eq(calls(), _i < 2 ? "1@10(2@20(3@30()10! )20! 4@500()1 )491! "
					 : "1@10(2@20(3@30()10! )20! )30! 4@500()1 ");
}
END_TEST

START_TEST(calls_that_a_jump_left_can_be_resumed)
{
	made_entry(10, 1, TOP);
	made_entry(20, 2, TOP - 40000);
	writer_record(&made, luge_other_head(LUGE_RECORD_UNWIND, 3), 30, &(uint32_t){ TOP - 64 },
		      4);
	made_exit(100, 2, TOP - 40000);
	made_exit(110, 1, TOP);
	ck_assert_str_eq(calls(), "1@10(2@20()10! ~2@100()0 )100 ");
}
END_TEST

START_TEST(a_clock_that_steps_back_gives_no_negative_duration)
{
	made_entry(100, 1, TOP);
	made_exit(90, 1, TOP);
	made_leaf(110, 2, TOP);
	ck_assert_str_eq(calls(), "1@100()0 2@110()1 ");
}
END_TEST

START_TEST(earlier_calls_nest_under_an_exit_with_no_entry)
{
	made_leaf(10, 3, TOP - 128);
	made_entry(15, 4, TOP - 128);
	made_exit(20, 2, TOP - 64);
	made_leaf(30, 3, TOP - 64);
	made_exit(40, 1, TOP);
	ck_assert_str_eq(calls(), "~1@10(~2@10(3@10()1 4@15()5! )10 3@30()1 )30 ");
}
END_TEST

START_TEST(a_slow_call_gets_its_true_start_after_a_gap)
{
	const uint32_t slow[] = { 60, 0, 2 };

	made_entry(10, 1, TOP);
	made_leaf(20, 3, TOP - 64);
	writer_end_block(&made);
	made.block.sequence += 5;
	made_leaf(100, 3, TOP - 128);
	writer_record(&made, luge_other_head(LUGE_RECORD_SLOW, 5), 110, slow, sizeof slow);
	made_exit(110, 2, TOP - 64);
	ck_assert_str_eq(calls(), "1@10(3@20()1 )11! ~2@60(3@100()1 )50 ");
}
END_TEST

START_TEST(a_function_switched_in_mid_call_takes_no_calls_that_are_not_its_own)
{
	made_entry(10, 2, TOP);
	made_switch(20, 2, LUGE_SWITCH_THROTTLED);
	made_leaf(30, 3, TOP - 128);
	made_switch(40, 2, LUGE_SWITCH_RESUMED);
	made_exit(50, 2, TOP - 32);
	ck_assert_str_eq(calls(), "2@10()10! 3@30()1 ~2@40()10 ");
}
END_TEST

START_TEST(torn_and_unknown_records_are_passed)
{
	made_entry(10, 1, TOP);
	made.words[made.word_count++] = 0;
	writer_record(&made, 2000 << 8 | 63 << 2, 15, NULL, 0);
	made_entry(20, 2, 0);
	made.words[made.word_count - 2] = 0;
	made_exit(30, 2, TOP - 64);
	writer_chunk(&made, &(struct luge_chunk){ .type = 999 }, sizeof(struct luge_chunk), "?", 1);
	made_exit(40, 1, TOP);
	ck_assert_str_eq(calls(), "1@10(2@15()15 )30 ");
}
END_TEST

START_TEST(the_live_copy_of_a_block_counts)
{
	made_leaf(10, 1, TOP);
	made_leaf(20, 1, TOP);
	writer_end_block(&made);
	made.block.sequence--;
	made.block.live = 1;
	made_leaf(10, 1, TOP);
	ck_assert_str_eq(calls(), "1@10()1 ");
}
END_TEST

START_TEST(open_calls_last_until_the_thread_was_last_alive)
{
	made_entry(10, 1, TOP);
	made.block.thread.alive_ticks = 500;
	ck_assert_str_eq(calls(), "1@10()490! ");
}
END_TEST

START_TEST(selectors_clip_and_drop_calls)
{
	static const char *const globs[] = { "?2" };
	static const struct selection selections[] = { { .from_ns = 25, .to_ns = 70 },
						       { .min_duration_ns = 11 },
						       { .functions = { globs, 1 } } };
	static const char *const expected[] = { "~1@25(~2@25()5 3@50()1 )35! ", "1@10()80 ",
						"2@20()10 " };

	made_entry(10, 1, TOP);
	made_entry(20, 2, TOP - 64);
	made_pause(35, 10);
	made_exit(40, 2, TOP - 64);
	made_leaf(50, 3, TOP - 64);
	made_exit(100, 1, TOP);
	ck_assert_str_eq(calls_with(selections[_i]), expected[_i]);
}
END_TEST

START_TEST(percentiles_are_within_two_percent)
{
	const uint64_t unit = UINT64_C(1) << 3 * _i;
	uint64_t now = 1;

	for (uint64_t call = 1; call <= 1000; call++) {
		made_entry(now, 1, TOP);
		now += call * unit;
		made_exit(now, 1, TOP);
	}
	made_finish();

	struct walker *walker = made_open((struct selection){ 0 });
	struct stats *stats = made_stats(walker);

	ck_assert_double_eq_tol((double)stats->functions->p50_ns / (double)unit, 500, 10);
	ck_assert_double_eq_tol((double)stats->functions->p99_ns / (double)unit, 990, 19.8);
	ck_assert_uint_eq(stats->functions->min_ns, unit);
	ck_assert_uint_eq(stats->functions->max_ns, 1000 * unit);
	stats_free(stats);
	made_close(walker);
}
END_TEST

START_TEST(a_long_thread_that_began_in_mid_call_is_read_again)
{
	for (uint64_t call = 0; call < 100000; call++)
		made_leaf(10 + 2 * call, 2, TOP - 64);
	made_exit(300010, 1, TOP);
	made_finish();

	struct walker *walker = made_open((struct selection){ 0 });
	struct stats *stats = made_stats(walker);

	ck_assert_uint_eq(stats->totals.traced_ns, 300000);
	ck_assert_uint_eq(stats->functions[0].self_ns, 200000);
	ck_assert_uint_eq(stats->functions[0].calls, 0);
	ck_assert_uint_eq(stats->functions[1].calls, 100000);
	stats_free(stats);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("stack");

	tcase_add_checked_fixture(tests, made_start, NULL);
	tcase_add_test(tests, an_exit_in_recursion_ends_the_frame_at_its_position);
	tcase_add_loop_test(tests, a_handler_nests_under_what_it_interrupts_wherever_its_stack_is,
			    0, 5);
	tcase_add_test(tests, a_call_above_frames_that_never_return_follows_their_unwinding);
	tcase_add_loop_test(tests, an_unwinding_ends_the_calls_at_and_below_its_position, 0, 3);
	tcase_add_test(tests, calls_that_a_jump_left_can_be_resumed);
	tcase_add_test(tests, a_clock_that_steps_back_gives_no_negative_duration);
	tcase_add_test(tests, earlier_calls_nest_under_an_exit_with_no_entry);
	tcase_add_test(tests, a_slow_call_gets_its_true_start_after_a_gap);
	tcase_add_test(tests, a_function_switched_in_mid_call_takes_no_calls_that_are_not_its_own);
	tcase_add_test(tests, torn_and_unknown_records_are_passed);
	tcase_add_test(tests, the_live_copy_of_a_block_counts);
	tcase_add_test(tests, open_calls_last_until_the_thread_was_last_alive);
	tcase_add_loop_test(tests, selectors_clip_and_drop_calls, 0, 3);
	tcase_add_loop_test(tests, percentiles_are_within_two_percent, 0, 9);
	tcase_add_test(tests, a_long_thread_that_began_in_mid_call_is_read_again);
	return run_suite("stack", tests);
}
