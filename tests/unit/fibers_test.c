/* Fibers that take turns in made traces, where every time is known. */
#include "tests/unit/made_packed.h"
#include "tests/unit/suite.h"

enum { MAIN = 1, FIBER, TASK, WORK, YIELD, RECURSE };
enum { TOP = 0x70000000, STACKS = 0x20000000, FRAME = 64, ROUNDS = 3, WORK_NS = 1000 };

static uint64_t now;

static void enter(uint32_t id, uint32_t position)
{
	made_entry(++now, id, position);
}

static void leave(uint32_t id, uint32_t position)
{
	made_exit(++now, id, position);
}

/* With the step to the next fiber's first event, a task lasts this long in all. */
enum { TASK_NS = WORK_NS + 5 };

static void take_turn(uint32_t root, int round)
{
	if (round) {
		leave(YIELD, root - 2 * FRAME);
		leave(TASK, root - FRAME);
	} else {
		enter(FIBER, root);
	}
	if (round == ROUNDS) {
		leave(FIBER, root);
		return;
	}
	enter(TASK, root - FRAME);
	enter(WORK, root - 2 * FRAME);
	now += WORK_NS;
	leave(WORK, root - 2 * FRAME);
	enter(YIELD, root - 2 * FRAME);
}

static const struct function_stats *row_of(const struct walker *walker, const struct stats *stats,
					   uint32_t id)
{
	for (size_t at = 0; at < stats->function_count; at++)
		if (made_id(walker, stats->functions[at].function) == id)
			return &stats->functions[at];
	ck_abort_msg("no row for %u", id);
	return NULL;
}

static void note_depth(void *deepest, const struct trace_call *call, size_t depth)
{
	(void)call;
	if (depth > *(size_t *)deepest)
		*(size_t *)deepest = depth;
}

static size_t deepest_call(struct walker *walker)
{
	size_t deepest = 0;

	made_walk(walker, &(struct trace_visitor){ .context = &deepest, .enter = note_depth });
	return deepest + 1;
}

static void play_and_check(const uint32_t *roots, size_t count, bool has_main, bool is_packed)
{
	if (has_main)
		enter(MAIN, TOP);
	for (int round = 0; round <= ROUNDS; round++)
		for (size_t at = 0; at < count; at++)
			take_turn(roots[at], round);
	if (has_main)
		leave(MAIN, TOP);
	made_finish();
	if (is_packed)
		made_pack();

	struct walker *walker = made_open((struct selection){ 0 });
	struct stats *stats = made_stats(walker);
	const struct function_stats *task = row_of(walker, stats, TASK);

	ck_assert_uint_eq(task->calls, ROUNDS * count);
	ck_assert_uint_eq(task->min_ns, TASK_NS);
	ck_assert_uint_eq(task->max_ns, TASK_NS);
	ck_assert_uint_eq(row_of(walker, stats, YIELD)->max_ns, 1);
	for (size_t at = 0; at < stats->function_count; at++)
		ck_assert_uint_eq(stats->functions[at].unfinished, 0);
	ck_assert_uint_eq(deepest_call(walker), 3 + has_main);
	stats_free(stats);
	made_close(walker);
}

static const int32_t SPACINGS[] = {
	2560, -2560, 20000, -20000, 65552, -65552, 1 << 20, -(1 << 20)
};

enum { SPACING_COUNT = sizeof SPACINGS / sizeof *SPACINGS };

static void play_evenly(size_t count, int32_t spacing, bool has_main, bool is_packed)
{
	uint32_t *roots = pool_allocate(made_pool(), count, sizeof *roots);

	for (size_t at = 0; at < count; at++)
		roots[at] = STACKS + (uint32_t)at * (uint32_t)spacing;
	play_and_check(roots, count, has_main, is_packed);
}

START_TEST(a_task_has_only_its_own_time_however_the_stacks_lie)
{
	const int variant = _i / SPACING_COUNT;

	/* Two fibers have too few events to be packed. */
	play_evenly(variant < 4 ? 200 : 2, SPACINGS[_i % SPACING_COUNT], variant & 1, variant & 2);
}
END_TEST

START_TEST(a_great_many_fibers_can_wait)
{
	play_evenly(50000, -4096, true, false);
}
END_TEST

START_TEST(fibers_whose_exits_look_alike_are_told_apart)
{
	const uint32_t check = luge_exit_check(STACKS - 2 * FRAME, ID_BITS);
	uint32_t roots[] = { STACKS, STACKS + (1 << 20), STACKS + (2 << 20), STACKS - (1 << 20) };

	while (luge_exit_check(roots[2] - 2 * FRAME, ID_BITS) != check)
		roots[2] += 16;
	play_and_check(roots, sizeof roots / sizeof *roots, true, false);
}
END_TEST

START_TEST(fibers_that_come_from_another_thread_enclose_nothing)
{
	enum { COUNT = 5000 };

	if (_i)
		enter(MAIN, TOP);
	for (int round = 1; round <= ROUNDS; round++)
		for (uint32_t at = 0; at < COUNT; at++)
			take_turn(STACKS + at * 65552, round);
	made_finish();

	struct walker *walker = made_open((struct selection){ 0 });
	struct stats *stats = made_stats(walker);

	ck_assert_uint_eq(row_of(walker, stats, TASK)->max_ns, TASK_NS);
	ck_assert_uint_le(row_of(walker, stats, FIBER)->max_ns, 1);
	ck_assert_uint_eq(deepest_call(walker), 2 + (size_t)_i);
	stats_free(stats);
	made_close(walker);
}
END_TEST

START_TEST(recursion_with_frames_as_large_as_stacks_nests)
{
	enum { DEPTH = 20 };
	static const uint32_t frames[] = { 4096, 65552, 1 << 20, 5 << 20 };
	const uint32_t has_main = _i % 2;

	if (has_main)
		enter(MAIN, TOP + FRAME);
	for (uint32_t depth = 0; depth < DEPTH; depth++)
		enter(RECURSE, TOP - depth * frames[_i / 2]);
	for (uint32_t depth = DEPTH; depth--;)
		leave(RECURSE, TOP - depth * frames[_i / 2]);
	made_finish();

	struct walker *walker = made_open((struct selection){ 0 });

	ck_assert_uint_eq(deepest_call(walker), DEPTH + has_main);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("fibers");

	tcase_add_checked_fixture(tests, made_start, NULL);
	tcase_add_loop_test(tests, a_task_has_only_its_own_time_however_the_stacks_lie, 0,
			    6 * SPACING_COUNT);
	tcase_add_test(tests, a_great_many_fibers_can_wait);
	tcase_add_test(tests, fibers_whose_exits_look_alike_are_told_apart);
	tcase_add_loop_test(tests, fibers_that_come_from_another_thread_enclose_nothing, 0, 2);
	tcase_add_loop_test(tests, recursion_with_frames_as_large_as_stacks_nests, 0, 8);
	return run_suite("fibers", tests);
}
