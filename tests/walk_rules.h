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

static inline void require_rules(struct walker *walker)
{
	struct read_error error;
	struct stats *stats = stats_build(walker, &error);
	struct tree *tree = tree_build(walker, ALL_THREADS, &error);
	uint64_t self_ns = 0;

	require(stats && tree, "a trace that opens can be added up");
	for (size_t thread = 0; thread < walker->trace->thread_count; thread++) {
		struct rules rules = { 0 };
		const struct trace_visitor visitor = { &rules, rules_enter, rules_leave,
						       rules_point, rules_abandon };
		struct walk_totals totals;

		require(trace_walk(walker, thread, &visitor, &totals, &error),
			"a trace that opens can be walked");
		require(!rules.depth, "every enter has its leave");
		require(!rules.left, "a call that is left is resumed or abandoned");
		require(rules.self_ns == totals.traced_ns, "self times sum to the traced time");
	}
	for (size_t at = 0; at < stats->function_count; at++)
		self_ns += stats->functions[at].self_ns;
	require(self_ns == stats->totals.traced_ns && self_ns == tree->nodes->total_ns,
		"the table and the tree hold the traced time");
	stats_free(stats);
	tree_free(tree);
}

#endif
