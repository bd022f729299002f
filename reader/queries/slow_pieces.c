#include "reader/queries/slow_pieces.h"

#include "reader/base/order.h"

struct collector {
	const struct match *match;
	struct slow_builder builder;
	size_t depth;      /* of its open callees */
	size_t passed;     /* open calls that began under those after its end */
	uint64_t *callees; /* by depth: the time of the calls that were made there */
	size_t capacity;
};

/* The state of reading one thread. */
struct pieces {
	const struct matches *matches;
	struct collector *collectors; /* by start */
	size_t count;
	size_t next_to_start;
	uint32_t *current; /* collectors whose calls may overlap the present */
	size_t current_count;
};

static void descend(struct collector *collector, const struct trace_call *call, size_t depth)
{
	collector->callees = pool_reserve(collector->builder.tree.pool, collector->callees,
					  &collector->capacity, depth + 1, sizeof(uint64_t));
	collector->callees[depth] = 0;
	collector->depth = depth;
	slow_builder_enter(&collector->builder, call, depth);
}

/* A callee of an unwound call can seem to last until the thread's next event. */
static void ascend(struct collector *collector, struct trace_call call)
{
	const uint64_t end = collector->builder.slow->call.end_ns;
	const uint64_t ns = least(call.duration_ns, end - least(call.start_ns, end));

	call.self_ns = ns - least(ns, collector->callees[collector->depth]);
	slow_builder_leave(&collector->builder, &call, collector->depth);
	if (collector->depth)
		collector->callees[--collector->depth] += ns;
}

static void reach(struct pieces *pieces, uint64_t ns)
{
	while (pieces->next_to_start < pieces->count &&
	       pieces->collectors[pieces->next_to_start].match->start_ns <= ns)
		pieces->current[pieces->current_count++] = (uint32_t)pieces->next_to_start++;
	for (size_t at = pieces->current_count; at--;) {
		const struct collector *collector = &pieces->collectors[pieces->current[at]];

		if (!collector->depth && collector->builder.slow->call.end_ns < ns)
			pieces->current[at] = pieces->current[--pieces->current_count];
	}
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct pieces *pieces = context;

	(void)depth;
	reach(pieces, call->start_ns);
	for (size_t at = 0; at < pieces->current_count; at++) {
		struct collector *collector = &pieces->collectors[pieces->current[at]];

		if (collector->depth && call->start_ns > collector->builder.slow->call.end_ns)
			collector->passed++;
		else if (collector->depth ||
			 match_contains(pieces->matches, collector->match, call))
			descend(collector, call, collector->depth + 1);
	}
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	const struct pieces *pieces = context;

	(void)depth;
	for (size_t at = 0; at < pieces->current_count; at++) {
		struct collector *collector = &pieces->collectors[pieces->current[at]];

		if (collector->passed)
			collector->passed--;
		else if (collector->depth)
			ascend(collector, *call);
	}
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct pieces *pieces = context;

	(void)depth;
	reach(pieces, point->ns);
	for (size_t at = 0; at < pieces->current_count; at++) {
		struct collector *collector = &pieces->collectors[pieces->current[at]];
		const struct match *match = collector->match;
		const bool is_foreign_value = point->kind == POINT_VALUE && !collector->depth &&
					      point->serial != match->head.serial &&
					      point->serial != match->tail.serial;

		if (point->ns <= collector->builder.slow->call.end_ns && !is_foreign_value)
			slow_builder_point(&collector->builder, point, collector->depth + 1);
	}
}

static void collect_thread(struct pieces *pieces, uint32_t thread)
{
	const struct trace_visitor visitor = {
		.context = pieces, .enter = on_enter, .leave = on_leave, .point = on_point
	};
	bool has_history = false;

	for (size_t at = 0; at < pieces->count; at++) {
		struct collector *collector = &pieces->collectors[at];

		has_history |= collector->match->listed->history != HISTORY_NONE;
		descend(collector, &collector->builder.slow->call, 0);
	}
	if (has_history)
		walk_thread(pieces->matches->walker, thread, &visitor);
	for (size_t at = 0; at < pieces->count; at++) {
		struct collector *collector = &pieces->collectors[at];

		ascend(collector, collector->builder.slow->call);
		slow_builder_finish(&collector->builder);
		pool_free(collector->callees);
	}
}

void slow_pieces_collect(const struct matches *matches, struct slow_call *const *shown)
{
	struct pool *pool = &matches->walker->pool;
	struct collector *collectors = pool_allocate(pool, matches->count, sizeof *collectors);
	uint32_t *current = pool_allocate(pool, matches->count, sizeof *current);

	for (size_t at = 0; at < matches->count;) {
		const uint32_t thread = matches->all[at].listed->thread;
		struct pieces pieces = { .matches = matches,
					 .collectors = collectors,
					 .current = current };

		for (; at < matches->count && matches->all[at].listed->thread == thread; at++)
			if (shown[at])
				collectors[pieces.count++] = (struct collector){
					.match = &matches->all[at],
					.builder = { .slow = shown[at], .tree.pool = pool },
				};
		collect_thread(&pieces, thread);
	}
	pool_free(collectors);
	pool_free(current);
}
