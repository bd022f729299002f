/* What every walk promises, whatever the trace holds. A broken promise aborts. */
#ifndef LUGE_TESTS_WALK_RULES_H
#define LUGE_TESTS_WALK_RULES_H

#include "reader/queries/stats.h"
#include "reader/queries/tree.h"

#include <stdio.h>
#include <stdlib.h>

struct rules {
	size_t depth;
	uint64_t now;
	uint64_t self_ns;
	int64_t left;
	struct function_stats *sums; /* by function, over all threads */
};

static inline void require(bool holds, const char *rule)
{
	if (!holds) {
		fprintf(stderr, "broken rule: %s\n", rule);
		abort();
	}
}

static inline void rules_step(struct rules *rules, uint64_t ns, size_t depth)
{
	require(ns >= rules->now, "time never goes back");
	require(depth == rules->depth, "calls nest");
	rules->now = ns;
}

static inline void rules_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct rules *rules = context;

	rules_step(rules, call->start_ns, depth);
	rules->depth++;
	rules->left -= (call->flags & CALL_RESUMED) != 0;
}

static inline void rules_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct rules *rules = context;

	rules->depth--;
	rules_step(rules, call->end_ns, depth);
	require(call->self_ns <= call->duration_ns &&
			call->duration_ns <= call->end_ns - call->start_ns,
		"self time lies within the duration, and that within the wall time");
	rules->self_ns += call->self_ns;
	rules->left += (call->flags & CALL_LEFT) != 0;

	struct function_stats *sums = &rules->sums[call->function];

	sums->calls += call_is_counted(call);
	sums->self_ns += call->self_ns;
	sums->total_ns += call->flags & CALL_RECURSIVE ? 0 : call->duration_ns;
	sums->coarseness |= call->flags & (CALL_COARSE | CALL_COARSE_CALLEE);
}

static inline void rules_point(void *context, const struct trace_point *point, size_t depth)
{
	rules_step(context, point->ns, depth);
	if (point->kind == POINT_PAUSE)
		rules_step(context, point->ns + point->value, depth);
}

static inline void rules_abandon(void *context, const struct trace_call *call)
{
	(void)call;
	((struct rules *)context)->left--;
}

/* The table takes most calls in bulk, by another loop than a visitor that sees each. */
static inline void require_same_sums(const struct stats *stats, const struct function_stats *sums)
{
	for (size_t at = 0; at < stats->function_count; at++) {
		const struct function_stats *row = &stats->functions[at];
		const struct function_stats *walked = &sums[row->function];

		require(row->calls == walked->calls && row->self_ns == walked->self_ns &&
				row->total_ns == walked->total_ns &&
				row->coarseness == walked->coarseness,
			"a function's row is the sum of its calls");
	}
}

static inline void require_rules(struct walker *walker)
{
	struct read_error error;
	struct stats *stats = stats_build(walker, &error);
	struct tree *tree = tree_build(walker, ALL_THREADS, &error);
	struct function_stats *sums = calloc(walker->trace->function_count + 1, sizeof *sums);
	bool has_profile = false;
	uint64_t self_ns = 0;

	require(stats && tree && sums, "a trace that opens can be added up");
	for (size_t thread = 0; thread < walker->trace->thread_count; thread++) {
		struct rules rules = { .sums = sums };
		const struct trace_visitor visitor = { .context = &rules,
						       .enter = rules_enter,
						       .leave = rules_leave,
						       .point = rules_point,
						       .abandon = rules_abandon };
		struct walk_totals totals;

		require(trace_walk(walker, thread, &visitor, &totals, &error),
			"a trace that opens can be walked");
		require(!rules.depth, "every enter has its leave");
		require(!rules.left, "a call that is left is resumed or abandoned");
		require(rules.self_ns == totals.traced_ns, "self times sum to the traced time");
		has_profile |= walker->trace->threads[thread].stream->is_profile;
	}
	if (!has_profile)
		require_same_sums(stats, sums);
	free(sums);
	for (size_t at = 0; at < stats->function_count; at++)
		self_ns += stats->functions[at].self_ns;
	require(self_ns == stats->totals.traced_ns && self_ns == tree->nodes->total_ns,
		"the table and the tree hold the traced time");
	stats_free(stats);
	tree_free(tree);
}

#endif
