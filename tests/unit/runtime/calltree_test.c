/* store/calltree.h, against a plain table of paths. */
#include "tests/unit/runtime/fixture.h"

#include "runtime/store/calltree.h"

enum { FUNCTIONS = 3, DEEPEST = 6, TOP = 1 << 30, FRAME = 48, SEEDS = 20 };

/* A path is a number with a digit for each of its functions, whose ids are 1 to FUNCTIONS. */
enum { BASE = FUNCTIONS + 1, PATHS = 1 << 2 * DEEPEST };

static struct luge_calltree tree;
static struct luge_profile_node nodes[LUGE_CALLTREE_NODES];
static bool has_memory = true;

static void enlarge(struct luge_calltree *growing, enum luge_calltree_need need)
{
	if (has_memory && need != LUGE_CALLTREE_MORE_NODES)
		ck_assert(luge_calltree_enlarge(growing, need));
}

static void set_up(void)
{
	prepare_runtime();
	enter_guard();
	tree.grow = enlarge;
	ck_assert(luge_calltree_clear(&tree));
	luge_calltree_give(&tree, nodes, LUGE_CALLTREE_NODES);
	luge_calltree_begin(&tree);
}

static unsigned add(enum luge_kind kind, uint32_t id, uint32_t depth, uint64_t ticks)
{
	return luge_calltree_add(&tree, kind, id, TOP - depth * FRAME, ticks);
}

static uint32_t path_of(uint32_t number)
{
	const struct luge_profile_node *node = &nodes[number];

	return number ? path_of(node->parent) * BASE + node->id : 0;
}

struct model {
	struct luge_profile_node paths[PATHS];
	uint64_t entered[DEEPEST];
	uint32_t path;
	uint32_t depth;
	uint64_t now;
};

static void model_enter(struct model *model, uint32_t id)
{
	ck_assert_uint_eq(add(LUGE_KIND_ENTRY, id, model->depth, model->now), 0);
	model->entered[model->depth++] = model->now;
	model->path = model->path * BASE + id;
	model->paths[model->path].calls++;
}

static void model_exit(struct model *model)
{
	struct luge_profile_node *node = &model->paths[model->path];
	const uint64_t ticks = model->now - model->entered[--model->depth];

	ck_assert_uint_eq(add(LUGE_KIND_EXIT, model->path % BASE, model->depth, model->now), 0);
	node->min_ticks = node->exits++ && node->min_ticks < ticks ? node->min_ticks : ticks;
	node->max_ticks = node->max_ticks > ticks ? node->max_ticks : ticks;
	model->path /= BASE;
}

/* The time up to an event is that of the call that was innermost, even if a longjmp has left it. */
static void model_step(struct model *model, uint64_t *seed)
{
	const uint32_t passed = 1 + random_below(seed, 100);

	model->now += passed;
	model->paths[model->path].self_ticks += model->depth ? passed : 0;
	while (model->depth > 1 && !random_below(seed, 10)) {
		model->depth--;
		model->path /= BASE;
	}
	if (!model->depth || (model->depth < DEEPEST && random_below(seed, 5) < 3))
		model_enter(model, 1 + random_below(seed, FUNCTIONS));
	else
		model_exit(model);
}

START_TEST(random_calls_and_longjmps_give_the_figures_of_the_model)
{
	static struct model model;
	uint64_t seed = (uint64_t)_i;
	uint32_t current = 0;
	uint32_t paths = 0;

	tree.current = &current;
	for (int i = 0; i < 5000; i++) {
		model_step(&model, &seed);
		ck_assert_uint_eq(path_of(current), model.path);
	}
	for (size_t path = 0; path < PATHS; path++)
		paths += model.paths[path].calls != 0;
	ck_assert_uint_eq(tree.count, 1 + paths);
	for (uint32_t number = 1; number < tree.count; number++) {
		const struct luge_profile_node *node = &nodes[number];
		const struct luge_profile_node *expected = &model.paths[path_of(number)];

		ck_assert_uint_lt(node->parent, number);
		ck_assert_uint_eq(node->calls, expected->calls);
		ck_assert_uint_eq(node->exits, expected->exits);
		ck_assert_uint_eq(node->self_ticks, expected->self_ticks);
		ck_assert_uint_eq(node->min_ticks, expected->min_ticks);
		ck_assert_uint_eq(node->max_ticks, expected->max_ticks);
	}
}
END_TEST

START_TEST(exit_of_a_call_from_before_the_tree_closes_nothing)
{
	add(LUGE_KIND_ENTRY, 1, 3, 10);
	add(LUGE_KIND_EXIT, 2, 3, 20);
	add(LUGE_KIND_EXIT, 1, 2, 30);
	ck_assert_uint_eq(nodes[1].exits, 0);
	ck_assert_uint_eq(tree.count, 2);
}
END_TEST

START_TEST(paused_time_is_charged_to_nobody)
{
	add(LUGE_KIND_ENTRY, 1, 0, 100);
	tree.paused += 30;
	add(LUGE_KIND_EXIT, 1, 0, 200);
	ck_assert_uint_eq(nodes[1].self_ticks, 70);
	ck_assert_uint_eq(nodes[1].max_ticks, 70);
}
END_TEST

START_TEST(call_that_finds_no_slot_loses_its_two_events)
{
	luge_calltree_give(&tree, &nodes[1], 1);
	ck_assert_uint_eq(add(LUGE_KIND_ENTRY, 1, 0, 10), 0);
	ck_assert_uint_eq(add(LUGE_KIND_ENTRY, 2, 1, 20), 2);
	ck_assert_uint_eq(add(LUGE_KIND_EXIT, 2, 1, 30), 0);
	ck_assert_uint_eq(add(LUGE_KIND_EXIT, 1, 0, 40), 0);
	ck_assert_uint_eq(nodes[1].exits, 1);
	ck_assert_uint_eq(nodes[1].self_ticks, 30);
}
END_TEST

/* Leaves a slot out, as a chunk's header does. */
static void give_one_slot(struct luge_calltree *growing, enum luge_calltree_need need)
{
	ck_assert_int_eq(need, LUGE_CALLTREE_MORE_NODES);
	luge_calltree_give(growing, growing->next + 1, 1);
}

START_TEST(nodes_are_numbered_in_order_whichever_slots_they_get)
{
	luge_calltree_give(&tree, &nodes[1], 0);
	tree.grow = give_one_slot;
	for (uint32_t depth = 0; depth < 3; depth++)
		ck_assert_uint_eq(add(LUGE_KIND_ENTRY, 9, depth, depth + 1), 0);
	for (uint32_t number = 1; number <= 3; number++)
		ck_assert_uint_eq(nodes[2 * (size_t)number].parent, number - 1);
}
END_TEST

START_TEST(full_tree_counts_new_paths_by_function)
{
	const uint32_t first = LUGE_CALLTREE_NODES - 100;
	const struct luge_profile_node *others = &nodes[2];

	add(LUGE_KIND_ENTRY, 1, 0, 1);
	tree.count = first;
	ck_assert_uint_eq(add(LUGE_KIND_ENTRY, 2, 1, 2), 0);
	ck_assert_uint_eq(add(LUGE_KIND_ENTRY, 2, 2, 3), 0);
	ck_assert_uint_eq(tree.count, first + 2);
	ck_assert_uint_eq(others->parent | others->id, 0);
	ck_assert_uint_eq(others[1].parent, first);
	ck_assert_uint_eq(others[1].calls, 2);
}
END_TEST

/* Makes `levels` nested calls and ends them. Returns the events lost. */
static unsigned descend(uint32_t levels)
{
	unsigned lost = 0;

	for (uint32_t depth = 0; depth < levels; depth++)
		lost += add(LUGE_KIND_ENTRY, 7, depth, 1);
	for (uint32_t depth = levels; depth--;)
		lost += add(LUGE_KIND_EXIT, 7, depth, 1);
	return lost;
}

START_TEST(calls_and_nodes_are_found_again_after_the_arrays_have_grown)
{
	const uint32_t levels = 200000;
	uint32_t right = 0;

	ck_assert_uint_eq(descend(levels) + descend(levels), 0);
	ck_assert_uint_eq(tree.count, 1 + levels);
	for (uint32_t number = 1; number <= levels; number++)
		right += nodes[number].calls == 2 && nodes[number].exits == 2;
	ck_assert_uint_eq(right, levels);
}
END_TEST

START_TEST(calls_too_deep_for_the_memory_are_lost_until_there_is_more)
{
	const uint8_t room = (uint8_t)tree.call_room;

	has_memory = false;
	ck_assert_uint_eq(descend(room + 3), 6);
	has_memory = true;
	ck_assert_uint_eq(descend(room + 3), 0);
	ck_assert_uint_eq(nodes[room].exits, 2);
	ck_assert_uint_eq(nodes[room + 3].exits, 1);
}
END_TEST

enum { SCHEDULER = 1, FIBER, TASK, YIELD };
enum { FIBERS = 500, STACKS = 1 << 20, STACK_SIZE = 16 << 10, TASK_TICKS = 100 };

/* Runs a fiber from where it waits to where it waits again. The time up to the next fiber's first
 * event is still this one's. */
static void take_turn(uint32_t root, bool has_begun, uint64_t *now)
{
	if (has_begun) {
		luge_calltree_add(&tree, LUGE_KIND_EXIT, YIELD, root - 2 * FRAME, *now);
		luge_calltree_add(&tree, LUGE_KIND_EXIT, TASK, root - FRAME, *now);
	} else {
		luge_calltree_add(&tree, LUGE_KIND_ENTRY, FIBER, root, *now);
	}
	luge_calltree_add(&tree, LUGE_KIND_ENTRY, TASK, root - FRAME, *now);
	luge_calltree_add(&tree, LUGE_KIND_ENTRY, YIELD, root - 2 * FRAME, *now);
	*now += TASK_TICKS;
}

/* Some of the stacks lie beyond the point where positions wrap around. */
START_TEST(fibers_that_run_in_any_order_have_only_their_own_time)
{
	enum { TURNS = 20000 };
	bool has_begun[FIBERS] = { 0 };
	uint64_t seed = (uint64_t)_i;
	uint64_t now = 1;
	uint64_t begun = 0;

	add(LUGE_KIND_ENTRY, SCHEDULER, 0, now);
	for (int turn = 0; turn < TURNS; turn++) {
		const uint32_t which = random_below(&seed, FIBERS);

		take_turn(STACKS + FRAME - which * STACK_SIZE, has_begun[which], &now);
		begun += !has_begun[which];
		has_begun[which] = true;
	}
	add(LUGE_KIND_EXIT, SCHEDULER, 0, now);
	ck_assert_uint_eq(tree.count, 1 + YIELD);
	ck_assert_uint_eq(nodes[FIBER].calls, begun);
	ck_assert_uint_eq(nodes[TASK].exits, TURNS - begun);
	ck_assert_uint_eq(nodes[TASK].min_ticks, TASK_TICKS);
	ck_assert_uint_eq(nodes[TASK].max_ticks, TASK_TICKS);
	ck_assert_uint_eq(tree.waiting.count, 3 * begun);
}
END_TEST

START_TEST(fibers_with_no_memory_to_wait_in_stay_apart_and_unfinished)
{
	uint64_t now = 1;

	has_memory = false;
	add(LUGE_KIND_ENTRY, SCHEDULER, 0, now);
	for (uint32_t turn = 0; turn < 10; turn++)
		take_turn(STACKS - turn * STACK_SIZE, false, &now);
	luge_calltree_add(&tree, LUGE_KIND_EXIT, YIELD, STACKS - 2 * FRAME, now);
	ck_assert_uint_eq(tree.count, 1 + YIELD);
	ck_assert_uint_eq(tree.depth, 1);
	ck_assert_uint_eq(nodes[YIELD].exits, 0);
}
END_TEST

START_TEST(recursion_with_frames_as_large_as_stacks_nests)
{
	enum { LEVELS = 10 };
	static const uint32_t frames[] = { 4096, 65552, 1 << 20, 5 << 20 };

	for (uint32_t depth = 0; depth < LEVELS; depth++)
		luge_calltree_add(&tree, LUGE_KIND_ENTRY, 7, TOP - depth * frames[_i], 1);
	ck_assert_uint_eq(tree.depth, LEVELS);
}
END_TEST

START_TEST(sampled_path_gets_no_more_than_has_passed)
{
	add(LUGE_KIND_ENTRY, 1, 0, 1000);
	tree.sampled = luge_calltree_top(&tree);
	add(LUGE_KIND_EXIT, 1, 0, 1010);
	add(LUGE_KIND_ENTRY, 2, 0, 0);
	luge_calltree_add_sampled(&tree, 300, 2010);
	add(LUGE_KIND_EXIT, 2, 0, 2010);
	add(LUGE_KIND_ENTRY, 2, 0, 0);
	luge_calltree_add_sampled(&tree, 300, 2060);
	add(LUGE_KIND_EXIT, 2, 0, 2060);
	ck_assert_uint_eq(nodes[1].self_ticks, 10 + 300 + 50);
	ck_assert_uint_eq(nodes[2].self_ticks, 700);
	ck_assert(luge_calltree_clear(&tree));
	ck_assert_ptr_null(tree.sampled);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("calltree");

	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_loop_test(tests, random_calls_and_longjmps_give_the_figures_of_the_model, 0,
			    SEEDS);
	tcase_add_test(tests, exit_of_a_call_from_before_the_tree_closes_nothing);
	tcase_add_test(tests, paused_time_is_charged_to_nobody);
	tcase_add_test(tests, sampled_path_gets_no_more_than_has_passed);
	tcase_add_test(tests, call_that_finds_no_slot_loses_its_two_events);
	tcase_add_test(tests, nodes_are_numbered_in_order_whichever_slots_they_get);
	tcase_add_test(tests, full_tree_counts_new_paths_by_function);
	tcase_add_test(tests, calls_and_nodes_are_found_again_after_the_arrays_have_grown);
	tcase_add_test(tests, calls_too_deep_for_the_memory_are_lost_until_there_is_more);
	tcase_add_loop_test(tests, fibers_that_run_in_any_order_have_only_their_own_time, 0, SEEDS);
	tcase_add_test(tests, fibers_with_no_memory_to_wait_in_stay_apart_and_unfinished);
	tcase_add_loop_test(tests, recursion_with_frames_as_large_as_stacks_nests, 0, 4);
	return run_suite("calltree", tests);
}
