/* Counts go by the place in a block and not by the time, since many coarse events share one time,
 * and the same tick can convert to another nanosecond once the file has more readings. */
#include "reader/queries/path_sums.h"

#include "reader/base/order.h"
#include "reader/calls/profile.h"

struct request {
	const struct summed_thread *threads;
	size_t count;
};

struct summing {
	struct path_sums *sums;
	struct tree_builder builder;
	size_t extreme_count;
	size_t extreme_capacity;
	/* Of the part of a thread that is being walked. */
	uint64_t events;
	uint64_t old_events; /* so many at its start were counted before */
	uint64_t charged_ns;
	uint64_t old_ns;
};

static struct path_extremes *extremes_of(struct summing *summing, uint32_t node)
{
	struct path_sums *sums = summing->sums;

	if (node >= summing->extreme_count) {
		sums->extremes =
			pool_reserve(summing->builder.pool, sums->extremes,
				     &summing->extreme_capacity, node + 1, sizeof *sums->extremes);
		while (summing->extreme_count <= node)
			sums->extremes[summing->extreme_count++].min_ns = UINT64_MAX;
	}
	return &sums->extremes[node];
}

static void add_profile(struct summing *summing, struct walker *walker, size_t thread)
{
	const struct stream *stream = walker->trace->threads[thread].stream;
	const struct trace_clock *clock = thread_clock(walker->trace, thread);
	const struct profile profile = profile_load(walker, thread);
	uint32_t *node_of = pool_allocate(&walker->pool, profile.count, sizeof *node_of);

	for (size_t at = 1; at < profile.count; at++) {
		const struct profile_path *path = &profile.paths[at];

		node_of[at] = tree_child(&summing->builder, node_of[path->parent], path->function);

		struct tree_node *node = &summing->builder.tree.nodes[node_of[at]];
		struct path_extremes *extremes = extremes_of(summing, node_of[at]);

		node->coarseness |= path->is_coarse ? CALL_COARSE : 0;
		node->calls += path->calls;
		node->self_ns += path->self_ns;
		waits_add(&node->waits, path->waits);
		extremes->exits += least(path->exits, path->calls);
		extremes->min_ns = least(extremes->min_ns, path->exits ? path->min_ns : UINT64_MAX);
		extremes->max_ns = greatest(extremes->max_ns, path->max_ns);
	}
	if (profile.count > 1)
		walk_totals_add(
			&summing->sums->totals,
			&(struct walk_totals){
				.last_ns = profile.paths[0].total_ns,
				.late_ticks = stream->late_ticks,
				.longest_late_ns = stream->longest_late_us * UINT64_C(1000),
				.unplaced_ns = clock_duration(clock, stream->unplaced_ticks),
				.estimated_ns = clock_duration(clock, stream->estimated_ticks),
			});
	pool_free(node_of);
	pool_free(profile.paths);
}

static bool is_past_bookmark(const struct summing *summing)
{
	return summing->events >= summing->old_events;
}

static struct tree_node *innermost(const struct summing *summing, size_t depth)
{
	return &summing->builder.tree.nodes[tree_current(&summing->builder, depth)];
}

static void charge(struct summing *summing, uint64_t ns, size_t depth)
{
	if (ns <= summing->charged_ns)
		return;
	if (depth && is_past_bookmark(summing))
		innermost(summing, depth)->self_ns += ns - summing->charged_ns;
	summing->charged_ns = ns;
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct summing *summing = context;

	charge(summing, call->start_ns, depth);
	tree_enter(&summing->builder, call, depth);
	innermost(summing, depth + 1)->calls += call_is_counted(call) && is_past_bookmark(summing);
	summing->events += call_is_counted(call);
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct summing *summing = context;
	const bool has_exit = !(call->flags & (CALL_LEFT | CALL_OPEN));

	charge(summing, call->end_ns, depth + 1);
	if (is_past_bookmark(summing)) {
		struct path_extremes *extremes =
			extremes_of(summing, tree_current(&summing->builder, depth + 1));
		const uint64_t ns = call->earlier_ns + call->duration_ns;
		const bool has_entry = !(call->flags & CALL_NO_ENTRY);

		innermost(summing, depth + 1)->coarseness |= call->flags & CALL_COARSE;
		extremes->exits += has_exit && has_entry;
		extremes->max_ns = greatest(extremes->max_ns, ns);
		if (has_exit && (has_entry || call->flags & CALL_TRUE_START))
			extremes->min_ns = least(extremes->min_ns, ns);
	}
	summing->events += has_exit;
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct summing *summing = context;
	struct walk_totals *totals = &summing->sums->totals;
	struct trace_point fresh = *point;

	if (point->kind == POINT_PAUSE) {
		charge(summing, point->ns, depth);
		summing->charged_ns = greatest(summing->charged_ns, point->ns + point->value);
	}
	if (point_is_wait(point))
		fresh.value =
			overlap(point->ns, point->ns + point->value, summing->old_ns, LATEST_NS);
	else if (point->ns <= summing->old_ns)
		return;
	if (!is_past_bookmark(summing))
		return;
	tree_point(&summing->builder, &fresh, depth);
	totals->estimated_ns += depth && point->is_estimate ? waits_of(&fresh).preempted_ns : 0;
	totals->unplaced_ns += depth && point->kind == POINT_UNPLACED ? point->value : 0;
	if (point->kind == POINT_LATE) {
		totals->late_ticks++;
		totals->longest_late_ns = greatest(totals->longest_late_ns, point->value);
	}
}

static void add_part(struct summing *summing, struct walker *walker, struct thread_part part,
		     uint64_t old_events)
{
	const struct trace_visitor visitor = {
		.context = summing, .enter = on_enter, .leave = on_leave, .point = on_point
	};
	bool must_retry = false; /* only a walk of a whole thread can set it */

	summing->events = 0;
	summing->old_events = old_events;
	if (!part.blocks.first && part.blocks.end == SIZE_MAX)
		walk_thread(walker, part.thread, &visitor);
	else if (part.blocks.first < part.blocks.end)
		walk_speculatively(walker, part, &visitor, &must_retry);
}

/* The last block is a part of its own, so that its events are counted apart. */
static struct bookmark add_events(struct summing *summing, struct walker *walker,
				  struct summed_thread from)
{
	const struct stream *stream = walker->trace->threads[from.thread].stream;
	const struct bookmark old = from.bookmark;
	const size_t last = stream->block_count - 1;
	const uint64_t newest = stream->blocks[last].sequence;
	size_t first = 0;

	if (newest < old.sequence)
		return old;
	while (stream->blocks[first].sequence < old.sequence)
		first++;

	const bool goes_on = stream->blocks[first].sequence == old.sequence;
	const uint64_t new_blocks = stream->block_count - first - goes_on;

	summing->sums->blocks_read += new_blocks;
	summing->sums->blocks_missed +=
		newest - old.sequence - new_blocks + (old.sequence && !goes_on);
	summing->charged_ns = summing->old_ns = old.ns;
	add_part(summing, walker, (struct thread_part){ from.thread, { first, last } },
		 goes_on ? old.events : 0);
	add_part(summing, walker, (struct thread_part){ from.thread, { last, SIZE_MAX } },
		 new_blocks ? 0 : old.events);
	summing->sums->totals.last_ns =
		greatest(summing->sums->totals.last_ns, summing->charged_ns);
	return (struct bookmark){ newest, greatest(summing->events, summing->old_events),
				  summing->charged_ns };
}

static void *path_sums_task(struct walker *walker, const void *arguments)
{
	const struct request *request = arguments;
	struct path_sums *sums = pool_allocate(&walker->pool, 1, sizeof *sums);
	struct summing summing = { .sums = sums, .builder.pool = &walker->pool };

	sums->bookmarks = pool_allocate(&walker->pool, request->count, sizeof *sums->bookmarks);
	for (size_t at = 0; at < request->count; at++) {
		if (walker->trace->threads[request->threads[at].thread].stream->is_profile)
			add_profile(&summing, walker, request->threads[at].thread);
		else
			sums->bookmarks[at] = add_events(&summing, walker, request->threads[at]);
	}
	sums->tree = tree_finish(&summing.builder);
	extremes_of(&summing, (uint32_t)sums->tree.count - 1);
	return sums;
}

struct path_sums *path_sums_build(struct walker *walker, const struct summed_thread *threads,
				  size_t count, struct read_error *error)
{
	return walker_run(walker, path_sums_task, &(struct request){ threads, count }, error);
}

void path_sums_free(struct path_sums *sums)
{
	pool_free_group(sums);
}
