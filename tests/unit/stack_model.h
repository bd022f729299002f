/* Plays a random program on a model that knows its true stacks, and writes its trace. */
#ifndef LUGE_TESTS_UNIT_STACK_MODEL_H
#define LUGE_TESTS_UNIT_STACK_MODEL_H

#include "tests/unit/made_trace.h"
#include "tests/unit/pick.h"
#include "tests/walk_rules.h"

#include <string.h>

enum { STEPS = 3000, MOST_CALM = 50, MOST_DEPTH = 30, STACKS = 12, SMALL_STACK = 16 << 10 };
/* The functions below these are ordinary. */
enum { HANDLER = 7, RESUME = 8, YIELD = 9, ANY_CALLER = 99 };

struct model_stack {
	size_t depth;
	uint32_t ids[MOST_DEPTH + 8];       /* from 1 */
	uint32_t positions[MOST_DEPTH + 9]; /* the last is that of the next callee */
};

static struct {
	uint64_t now;
	uint32_t charged; /* the function that was innermost after the last event */
	struct model_stack stacks[STACKS];
	uint64_t calls[FUNCTIONS + 1];
	uint64_t exits[FUNCTIONS + 1];
	uint64_t self_ns[FUNCTIONS + 1];
	uint32_t callers[(8 + MOST_CALM) * STEPS]; /* of each entry */
	size_t entry_count;
} model;

/* Pauses, unwinding, signals and coroutines are this many times rarer, in so many times the steps.
 */
static uint32_t model_calm = 1;

static inline void pass_time(void)
{
	const uint64_t ns = 1 + pick(pick(50 * model_calm) ? 100 : 1 << 30);
	const uint64_t pause_ns = pick(20 * model_calm) ? 0 : pick(1000);

	model.self_ns[model.charged] += ns;
	model.now += ns + pause_ns;
	if (pause_ns)
		made_pause(model.now, pause_ns);
	if (!pick(100 * model_calm))
		writer_end_block(&made);
}

static inline void call(struct model_stack *stack, uint32_t id)
{
	const size_t depth = ++stack->depth;
	const bool is_large = id == 6 && stack == model.stacks;

	pass_time();
	made_entry(model.now, id, stack->positions[depth]);
	stack->ids[depth] = model.charged = id;
	stack->positions[depth + 1] = stack->positions[depth] - (is_large ? 8000 : 32 * id);
	model.calls[id]++;
	model.callers[model.entry_count++] = stack->ids[depth - 1];
}

static inline void finish(struct model_stack *stack)
{
	const size_t depth = stack->depth--;

	pass_time();
	made_exit(model.now, stack->ids[depth], stack->positions[depth]);
	model.exits[stack->ids[depth]]++;
	model.charged = stack->ids[depth - 1];
}

/* One event, perhaps after an unwinding that leaves `floor` frames at least. */
static inline void step(struct model_stack *stack, size_t floor)
{
	if (!pick(15 * model_calm) && stack->depth > floor)
		stack->depth = floor + pick((uint32_t)(stack->depth - floor));
	if (stack->depth <= floor || (stack->depth < MOST_DEPTH && pick(5) < 3))
		call(stack, 1 + pick(HANDLER - 1));
	else
		finish(stack);
}

static inline void handle_signal(struct model_stack *interrupted, uint32_t position)
{
	struct model_stack handler = { .ids = { interrupted->ids[interrupted->depth] },
				       .positions = { 0, position } };

	call(&handler, HANDLER);
	for (uint32_t steps = pick(4); steps; steps--)
		step(&handler, 1);
	if (interrupted->depth && interrupted->ids[interrupted->depth] != 6 && !pick(4)) {
		/* As by siglongjmp. */
		call(interrupted, 1);
		return;
	}
	while (handler.depth)
		finish(&handler);
}

static inline void run_coroutine(struct model_stack *stack)
{
	call(model.stacks, RESUME);
	if (stack->depth)
		finish(stack);
	else
		call(stack, 1);
	for (uint32_t steps = pick(4); steps; steps--)
		step(stack, 1);
	call(stack, YIELD);
	finish(model.stacks);
}

static inline void play(int seed, bool has_coroutines)
{
	memset(&model, 0, sizeof model);
	pick_from_seed(seed);
	made_start();

	/* Some seeds have the stack cross the point where positions wrap around. */
	const uint32_t top = seed % 4 ? 0x10000 * (1 + pick(0xfff0)) : 0x408;
	const uint32_t elsewhere = top + (seed % 2 ? 1U : -1U) * 0x8000000;

	model.stacks->positions[1] = top;
	for (uint32_t at = 1; at < STACKS; at++) {
		model.stacks[at].ids[0] = ANY_CALLER;
		model.stacks[at].positions[1] = elsewhere + at * SMALL_STACK;
	}
	for (uint32_t steps = 0; steps < STEPS * model_calm; steps++) {
		if (pick(10 * model_calm))
			step(model.stacks, 0);
		else if (has_coroutines)
			run_coroutine(&model.stacks[1 + pick(STACKS - 1)]);
		else
			handle_signal(model.stacks, elsewhere);
	}
	made_finish();
}

struct comparison {
	struct walker *walker;
	uint32_t path[4 * MOST_DEPTH];
	size_t entry_count;
};

static inline void compare_caller(void *context, const struct trace_call *call, size_t depth)
{
	struct comparison *comparison = context;

	require(depth + 1 < sizeof comparison->path / sizeof *comparison->path,
		"stacks do not pile up");
	comparison->path[depth + 1] = made_id(comparison->walker, call->function);
	if (!call_is_counted(call))
		return;

	const uint32_t caller = model.callers[comparison->entry_count++];

	if (caller != ANY_CALLER && caller != comparison->path[depth])
		ck_abort_msg("entry %zu is under %u, not %u", comparison->entry_count,
			     comparison->path[depth], caller);
}

static inline void compare_with_model(bool with_times)
{
	struct comparison comparison = { .walker = made_open((struct selection){ .from_ns = 0 }) };
	struct stats *stats = made_stats(comparison.walker);

	for (size_t at = 0; at < stats->function_count; at++) {
		const struct function_stats *row = &stats->functions[at];
		const uint32_t id = made_id(comparison.walker, row->function);

		ck_assert_uint_eq(row->calls, model.calls[id]);
		ck_assert_uint_eq(row->calls - row->unfinished, model.exits[id]);
		ck_assert_uint_le(row->total_ns, stats->totals.traced_ns);
		if (with_times)
			ck_assert_uint_eq(row->self_ns, model.self_ns[id]);
	}
	made_walk(comparison.walker,
		  &(struct trace_visitor){ .context = &comparison, .enter = compare_caller });
	ck_assert_uint_eq(comparison.entry_count, model.entry_count);
	require_rules(comparison.walker);
	stats_free(stats);
	made_close(comparison.walker);
}

#endif
