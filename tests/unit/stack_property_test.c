/* Random programs read back as their model ran, also when selected from, cut or damaged. */
#include "tests/unit/stack_model.h"
#include "tests/unit/suite.h"

#include <unistd.h>

enum { SEEDS = 60 };

START_TEST(unwinds_and_signals_read_back_as_the_model_ran)
{
	play(_i, false);
	compare_with_model(true);
}
END_TEST

START_TEST(coroutines_on_adjacent_stacks_read_back_as_the_model_ran)
{
	play(_i, true);
	compare_with_model(false);
}
END_TEST

START_TEST(selectors_keep_the_rules)
{
	static const char *const globs[] = { "f[28]" };

	play(_i, _i % 3);

	struct selection selection = { .from_ns = pick(2) * model.now / 3,
				       .to_ns = pick(2) * model.now / 2,
				       .min_duration_ns = pick(2) ? pick(2000) : 0 };

	if (pick(2))
		selection.functions = (struct patterns){ globs, 1 };

	struct walker *walker = made_open(selection);

	require_rules(walker);
	made_close(walker);
}
END_TEST

START_TEST(a_cut_trace_is_a_prefix_of_the_whole)
{
	play(_i, _i % 3);
	ck_assert_int_eq(
		ftruncate(fileno(made.out->stream), (off_t)(1024 + pick(made.size - 1088))), 0);

	struct comparison comparison = { .walker = made_open((struct selection){ .from_ns = 0 }) };
	struct stats *stats = made_stats(comparison.walker);

	ck_assert_uint_gt(stats->calls, 0);
	/* The last entry may have lost its position. */
	model.callers[stats->calls - 1] = ANY_CALLER;
	stats_free(stats);
	made_walk(comparison.walker,
		  &(struct trace_visitor){ .context = &comparison, .enter = compare_caller });
	ck_assert_ptr_nonnull(strstr(comparison.walker->trace->warnings[0], "cut short"));
	require_rules(comparison.walker);
	made_close(comparison.walker);
}
END_TEST

START_TEST(a_damaged_trace_keeps_the_rules)
{
	play(_i, _i % 3);
	for (int flips = 0; flips < 200; flips++) {
		const uint8_t byte = (uint8_t)pick(256);

		ck_assert_int_eq(
			pwrite(fileno(made.out->stream), &byte, 1, 512 + pick(made.size - 512)), 1);
	}

	struct walker *walker =
		made_open((struct selection){ .min_duration_ns = _i % 2 ? 100 : 0 });

	require_rules(walker);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("properties");

	tcase_add_loop_test(tests, unwinds_and_signals_read_back_as_the_model_ran, 0, SEEDS);
	tcase_add_loop_test(tests, coroutines_on_adjacent_stacks_read_back_as_the_model_ran, 0,
			    SEEDS);
	tcase_add_loop_test(tests, selectors_keep_the_rules, 0, SEEDS);
	tcase_add_loop_test(tests, a_cut_trace_is_a_prefix_of_the_whole, 0, SEEDS);
	tcase_add_loop_test(tests, a_damaged_trace_keeps_the_rules, 0, SEEDS);
	return run_suite("stack properties", tests);
}
