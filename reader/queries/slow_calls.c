/* One reading of the trace ranks the calls, a second collects what the slowest did, a third what
 * the other threads did meanwhile. */
#include "reader/queries/slow_calls.h"

#include "reader/base/order.h"

#include <stdlib.h>

struct request {
	const char *glob;
	size_t limit;
};

struct candidate {
	size_t thread;
	struct trace_call call;
};

/* The state of the first reading. */
struct shortlist {
	struct pool *pool;
	bool *is_match; /* by function */
	size_t thread;
	size_t limit;
	uint64_t seen;
	uint64_t cutoff_ns; /* shorter calls cannot be among the slowest */
	struct candidate *candidates;
	size_t count;
	size_t capacity;
};

/* A slow call while it is being collected. */
struct collector {
	struct slow_call *slow;
	struct tree_builder builder;
	size_t start_capacity;
	size_t depth; /* of the call itself */
	bool has_begun;
	struct other_thread best; /* of the current thread */
};

/* The state of the second and third readings. */
struct details {
	struct walker *walker;
	size_t thread;
	struct collector *collectors; /* by start */
	size_t count;
	struct hash_map by_serial; /* those of this thread */
	uint32_t *open;            /* collectors whose calls are on the stack */
	size_t open_count;
	uint32_t *current; /* collectors whose calls may overlap the present, in any thread */
	size_t current_count;
	size_t next_to_start;
	uint32_t *path;
	size_t path_capacity;
	uint64_t last_ns;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct trace_call *a = &((const struct candidate *)left)->call;
	const struct trace_call *b = &((const struct candidate *)right)->call;

	return a->duration_ns != b->duration_ns ? order_of(b->duration_ns, a->duration_ns)
						: order_of(a->serial, b->serial);
}

static void keep_slowest(struct shortlist *shortlist)
{
	if (shortlist->count)
		qsort(shortlist->candidates, shortlist->count, sizeof *shortlist->candidates,
		      compare_candidates);
	if (shortlist->count > shortlist->limit) {
		shortlist->count = shortlist->limit;
		shortlist->cutoff_ns = shortlist->candidates[shortlist->count - 1].call.duration_ns;
	}
}

static void consider(void *context, const struct trace_call *call)
{
	struct shortlist *shortlist = context;
	const uint64_t ns = call->earlier_ns + call->duration_ns;

	shortlist->seen += shortlist->is_match[call->function];
	if (!shortlist->is_match[call->function] || ns < shortlist->cutoff_ns)
		return;
	shortlist->candidates =
		pool_reserve(shortlist->pool, shortlist->candidates, &shortlist->capacity,
			     shortlist->count + 1, sizeof *shortlist->candidates);
	shortlist->candidates[shortlist->count] = (struct candidate){ shortlist->thread, *call };
	shortlist->candidates[shortlist->count].call.duration_ns = ns;
	if (++shortlist->count / 2 > shortlist->limit)
		keep_slowest(shortlist);
}

static void consider_if_ended(void *context, const struct trace_call *call, size_t depth)
{
	(void)depth;
	if (!(call->flags & CALL_LEFT))
		consider(context, call);
}

static void consider_unwound(void *context, const struct trace_call *call)
{
	struct trace_call unwound = *call;

	unwound.flags |= CALL_LEFT;
	consider(context, &unwound);
}

static void collect_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct details *details = context;
	const uint32_t found = hash_map_get(&details->by_serial, call->serial);

	if (found) {
		struct collector *collector = &details->collectors[found - 1];

		collector->depth = depth;
		if (!collector->has_begun)
			collector->slow->call.start_ns = call->start_ns;
		collector->has_begun = true;
		details->open[details->open_count++] = found - 1;
	}
	for (size_t at = 0; at < details->open_count; at++) {
		struct collector *collector = &details->collectors[details->open[at]];
		struct slow_call *slow = collector->slow;
		const size_t known = collector->builder.tree.count;

		tree_enter(&collector->builder, call, depth - collector->depth);
		slow->first_starts = pool_reserve(&details->walker->pool, slow->first_starts,
						  &collector->start_capacity,
						  collector->builder.tree.count, sizeof(uint64_t));
		for (size_t node = known; node < collector->builder.tree.count; node++)
			slow->first_starts[node] = call->start_ns;
	}
}

static void collect_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct details *details = context;

	for (size_t at = details->open_count; at--;) {
		struct collector *collector = &details->collectors[details->open[at]];

		tree_leave(&collector->builder, call, depth - collector->depth);
		if (depth == collector->depth) {
			collector->slow->call.end_ns = call->end_ns;
			details->open_count--;
		}
	}
}

static void collect_point(void *context, const struct trace_point *point, size_t depth)
{
	const struct details *details = context;

	(void)depth;
	if (point->kind != POINT_MARK && point->kind != POINT_CUSTOM && point->kind != POINT_TYPED)
		return;
	for (size_t at = 0; at < details->open_count; at++) {
		struct slow_call *slow = details->collectors[details->open[at]].slow;

		if (++slow->marks_seen > MOST_MARKS)
			continue;
		if (!slow->marks)
			slow->marks = pool_allocate(&details->walker->pool, MOST_MARKS,
						    sizeof *slow->marks);
		slow->marks[slow->mark_count] = *point;
		slow->marks[slow->mark_count++].bytes =
			pool_copy(&details->walker->pool, point->bytes, point->size);
	}
}

static void collect_thread(struct details *details)
{
	const struct trace_visitor visitor = { .context = details,
					       .enter = collect_enter,
					       .leave = collect_leave,
					       .point = collect_point };

	for (size_t at = 0; at < details->count; at++)
		if (details->collectors[at].slow->thread == details->thread)
			hash_map_set(&details->walker->pool, &details->by_serial,
				     details->collectors[at].slow->call.serial, (uint32_t)at + 1);
	if (details->by_serial.count)
		walk_thread(details->walker, details->thread, &visitor);
	hash_map_free(&details->by_serial);
}

/* The thread has had the same `depth` calls open since its last event. */
static void watch_until(struct details *details, uint64_t ns, size_t depth)
{
	const uint64_t since = details->last_ns;

	details->last_ns = ns;
	while (details->next_to_start < details->count &&
	       details->collectors[details->next_to_start].slow->call.start_ns < ns)
		details->current[details->current_count++] = (uint32_t)details->next_to_start++;
	for (size_t at = details->current_count; depth && at--;) {
		struct collector *collector = &details->collectors[details->current[at]];
		const struct trace_call *call = &collector->slow->call;

		if (call->end_ns <= since) {
			details->current[at] = details->current[--details->current_count];
			continue;
		}

		const uint64_t shared = least(call->end_ns, ns) - greatest(call->start_ns, since);

		if (shared <= collector->best.ns)
			continue;
		collector->best = (struct other_thread){ details->thread, shared, depth, { 0 } };
		for (size_t frame = 0; frame < least(depth, OTHER_THREAD_FRAMES); frame++)
			collector->best.functions[frame] = details->path[depth - 1 - frame];
	}
}

static void watch_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct details *details = context;

	watch_until(details, call->start_ns, depth);
	details->path = pool_reserve(&details->walker->pool, details->path, &details->path_capacity,
				     depth + 1, sizeof *details->path);
	details->path[depth] = call->function;
}

static void watch_leave(void *context, const struct trace_call *call, size_t depth)
{
	watch_until(context, call->end_ns, depth + 1);
}

static void add_other_thread(struct slow_call *slow, const struct other_thread *other)
{
	size_t place = slow->other_count;

	slow->other_count = least(place + 1, MOST_OTHER_THREADS);
	for (; place && slow->others[place - 1].ns < other->ns; place--)
		if (place < MOST_OTHER_THREADS)
			slow->others[place] = slow->others[place - 1];
	if (place < MOST_OTHER_THREADS)
		slow->others[place] = *other;
}

static void watch_thread(struct details *details)
{
	const struct trace_visitor visitor = { .context = details,
					       .enter = watch_enter,
					       .leave = watch_leave };

	details->next_to_start = details->current_count = 0;
	walk_thread(details->walker, details->thread, &visitor);
	for (size_t at = 0; at < details->next_to_start; at++) {
		struct collector *collector = &details->collectors[at];
		const size_t owner = collector->slow->thread;

		/* Times in different files have nothing to do with each other. */
		if (collector->best.ns && owner != details->thread &&
		    thread_file(details->walker->trace, owner) ==
			    thread_file(details->walker->trace, details->thread))
			add_other_thread(collector->slow, &collector->best);
		collector->best.ns = 0;
	}
}

static int compare_starts(const void *left, const void *right)
{
	return order_of(((const struct collector *)left)->slow->call.start_ns,
			((const struct collector *)right)->slow->call.start_ns);
}

static void collect_details(struct walker *walker, const struct slow_calls *slow)
{
	const struct trace *trace = walker->trace;
	struct pool *pool = &walker->pool;
	struct details details = {
		.walker = walker,
		.collectors = pool_allocate(pool, slow->count, sizeof *details.collectors),
		.count = slow->count,
		.open = pool_allocate(pool, slow->count, sizeof *details.open),
		.current = pool_allocate(pool, slow->count, sizeof *details.current)
	};

	for (size_t at = 0; at < slow->count; at++)
		details.collectors[at] =
			(struct collector){ .slow = &slow->calls[at], .builder.pool = pool };
	for (details.thread = 0; details.thread < trace->thread_count; details.thread++)
		collect_thread(&details);
	for (size_t at = 0; at < slow->count; at++)
		slow->calls[at].tree = tree_finish(&details.collectors[at].builder);
	qsort(details.collectors, details.count, sizeof *details.collectors, compare_starts);
	if (slow->count && trace->thread_count > 1)
		for (details.thread = 0; details.thread < trace->thread_count; details.thread++)
			watch_thread(&details);
	pool_free(details.collectors);
	pool_free(details.open);
	pool_free(details.current);
	pool_free(details.path);
}

static void *slow_calls_task(struct walker *walker, const void *arguments)
{
	const struct request *request = arguments;
	struct slow_calls *slow = pool_allocate(&walker->pool, 1, sizeof *slow);
	struct shortlist shortlist = { .pool = &walker->pool,
				       .is_match = walker_match_all(walker, request->glob),
				       .limit = request->limit };
	const struct trace_visitor visitor = { .context = &shortlist,
					       .leave = consider_if_ended,
					       .abandon = consider_unwound };

	for (; shortlist.thread < walker->trace->thread_count; shortlist.thread++)
		walk_thread(walker, shortlist.thread, &visitor);
	keep_slowest(&shortlist);
	slow->calls = pool_allocate(&walker->pool, shortlist.count, sizeof *slow->calls);
	slow->count = shortlist.count;
	slow->seen = shortlist.seen;
	for (size_t at = 0; at < shortlist.count; at++) {
		slow->calls[at].thread = shortlist.candidates[at].thread;
		slow->calls[at].call = shortlist.candidates[at].call;
	}
	pool_free(shortlist.candidates);
	pool_free(shortlist.is_match);
	collect_details(walker, slow);
	return slow;
}

struct slow_calls *slow_calls_find(struct walker *walker, const char *glob, size_t limit,
				   struct read_error *error)
{
	return walker_run(walker, slow_calls_task, &(struct request){ glob, limit }, error);
}

void slow_calls_free(struct slow_calls *slow)
{
	pool_free_group(slow);
}
