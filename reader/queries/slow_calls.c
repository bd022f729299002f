/* One reading of the trace ranks the calls, a second collects what the slowest did, a third what
 * the other threads did meanwhile, and a fourth who had the locks that they waited for. */
#include "reader/queries/slow_calls.h"

#include "reader/base/order.h"
#include "reader/queries/holders.h"
#include "reader/queries/meanwhile.h"
#include "reader/queries/slow_pieces.h"
#include "reader/queries/throttled.h"

#include <stdlib.h>

struct request {
	const char *glob;
	size_t limit;
	const bool *is_wanted; /* by listed call, in place of the glob */
};

struct candidate {
	size_t thread;
	struct trace_call call;
	const struct match *match; /* NULL if it is not listed */
};

/* The state of the first reading. */
struct shortlist {
	struct pool *pool;
	bool *is_match;        /* by function */
	const bool *is_wanted; /* as in the request */
	struct matches matches;
	size_t thread;
	size_t limit;
	uint64_t seen;
	uint64_t cutoff_ns; /* shorter calls cannot be among the slowest */
	struct candidate *candidates;
	size_t count;
	size_t capacity;
};

/* A call that the walk has whole, while it is being collected. */
struct collector {
	struct slow_builder builder;
	size_t depth; /* of the call itself */
	bool has_begun;
};

/* The state of the second reading. */
struct details {
	struct walker *walker;
	struct collector *collectors;
	size_t count;
	struct hash_map by_serial; /* those of this thread */
	uint32_t *open;            /* collectors whose calls are on the stack */
	size_t open_count;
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

static void consider(struct shortlist *shortlist, struct candidate candidate)
{
	if (shortlist->is_wanted &&
	    !(candidate.match &&
	      shortlist->is_wanted[candidate.match->listed -
				   shortlist->matches.walker->trace->listed_calls]))
		return;
	shortlist->seen++;
	if (candidate.call.duration_ns < shortlist->cutoff_ns)
		return;
	shortlist->candidates =
		pool_reserve(shortlist->pool, shortlist->candidates, &shortlist->capacity,
			     shortlist->count + 1, sizeof *shortlist->candidates);
	shortlist->candidates[shortlist->count] = candidate;
	if (++shortlist->count / 2 > shortlist->limit)
		keep_slowest(shortlist);
}

static void consider_walked(struct shortlist *shortlist, const struct trace_call *call,
			    uint32_t how)
{
	struct candidate candidate = { shortlist->thread, *call, NULL };

	candidate.call.flags |= how;
	candidate.call.duration_ns += call->earlier_ns;
	consider(shortlist, candidate);
}

static void consider_if_ended(void *context, const struct trace_call *call, size_t depth)
{
	struct shortlist *shortlist = context;
	struct matches *matches = &shortlist->matches;
	const bool is_match = shortlist->is_match[call->function];

	(void)depth;
	if (matches->first != matches->end && matches_claim(matches, call, is_match))
		return;
	if (is_match && !(call->flags & CALL_LEFT))
		consider_walked(shortlist, call, 0);
}

static void consider_unwound(void *context, const struct trace_call *call)
{
	struct shortlist *shortlist = context;

	if (shortlist->is_match[call->function] && !matches_own(&shortlist->matches, call))
		consider_walked(shortlist, call, CALL_LEFT);
}

static void rank_calls(struct walker *walker, struct shortlist *shortlist)
{
	struct matches *matches = &shortlist->matches;
	const struct trace_visitor visitor = { .context = shortlist,
					       .leave = consider_if_ended,
					       .abandon = consider_unwound };

	for (; shortlist->thread < walker->trace->thread_count; shortlist->thread++) {
		matches_begin_thread(matches, shortlist->thread);
		walk_thread(walker, shortlist->thread, &visitor);
	}
	for (const struct match *match = matches->all; match < matches->all + matches->count;
	     match++) {
		struct candidate candidate = { .thread = match->listed->thread, .match = match };

		if (match_call(matches, match, &candidate.call))
			consider(shortlist, candidate);
	}
	keep_slowest(shortlist);
}

static void collect_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct details *details = context;
	const uint32_t found = hash_map_get(&details->by_serial, call->serial);

	if (found) {
		struct collector *collector = &details->collectors[found - 1];

		collector->depth = depth;
		if (!collector->has_begun)
			collector->builder.slow->call.start_ns = call->start_ns;
		collector->has_begun = true;
		details->open[details->open_count++] = found - 1;
	}
	for (size_t at = 0; at < details->open_count; at++) {
		struct collector *collector = &details->collectors[details->open[at]];

		slow_builder_enter(&collector->builder, call, depth - collector->depth);
	}
}

static void collect_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct details *details = context;

	for (size_t at = details->open_count; at--;) {
		struct collector *collector = &details->collectors[details->open[at]];

		slow_builder_leave(&collector->builder, call, depth - collector->depth);
		if (depth == collector->depth) {
			collector->builder.slow->call.end_ns = call->end_ns;
			details->open_count--;
		}
	}
}

static void collect_point(void *context, const struct trace_point *point, size_t depth)
{
	const struct details *details = context;

	for (size_t at = 0; at < details->open_count; at++) {
		struct collector *collector = &details->collectors[details->open[at]];
		struct slow_builder *builder = &collector->builder;

		builder->slow->paused_ns += point->kind == POINT_PAUSE ? point->value : 0;
		slow_builder_point(builder, point, depth - collector->depth);
	}
}

static void collect_thread(struct details *details, size_t thread)
{
	const struct trace_visitor visitor = { .context = details,
					       .enter = collect_enter,
					       .leave = collect_leave,
					       .point = collect_point };

	for (size_t at = 0; at < details->count; at++) {
		const struct slow_call *slow = details->collectors[at].builder.slow;

		if (slow->thread == thread)
			hash_map_set(&details->walker->pool, &details->by_serial, slow->call.serial,
				     (uint32_t)at + 1);
	}
	if (details->by_serial.count)
		walk_thread(details->walker, thread, &visitor);
	hash_map_free(&details->by_serial);
}

static void collect_trees(struct walker *walker, const struct shortlist *shortlist,
			  struct slow_call *calls)
{
	const struct matches *matches = &shortlist->matches;
	struct pool *pool = &walker->pool;
	struct slow_call **in_pieces = (struct slow_call **)pool_allocate(
		pool, matches->count, sizeof(struct slow_call *));
	struct details details = {
		.walker = walker,
		.collectors = pool_allocate(pool, shortlist->count, sizeof *details.collectors),
		.open = pool_allocate(pool, shortlist->count, sizeof *details.open),
	};

	for (size_t at = 0; at < shortlist->count; at++) {
		const struct match *match = shortlist->candidates[at].match;

		if (match && !match_is_walked(match))
			in_pieces[match - matches->all] = &calls[at];
		else
			details.collectors[details.count++].builder =
				(struct slow_builder){ .slow = &calls[at], .tree.pool = pool };
	}
	for (size_t thread = 0; thread < walker->trace->thread_count; thread++)
		collect_thread(&details, thread);
	for (size_t at = 0; at < details.count; at++)
		slow_builder_finish(&details.collectors[at].builder);
	slow_pieces_collect(matches, in_pieces);
	pool_free((void *)in_pieces);
	pool_free(details.collectors);
	pool_free(details.open);
}

static struct slow_call slow_call_of(const struct trace *trace, const struct candidate *candidate)
{
	const struct listed_call *listed = candidate->match ? candidate->match->listed : NULL;
	const struct trace_thread *thread = listed ? NULL : &trace->threads[candidate->thread];

	return (struct slow_call){
		.thread = candidate->thread,
		.file = listed ? listed->file : trace->processes[thread->process].file,
		.pid = listed ? listed->pid : thread->pid,
		.tid = listed ? listed->tid : thread->tid,
		.call = candidate->call,
		.listed = listed,
	};
}

static bool *functions_of_listed(struct walker *walker)
{
	const struct trace *trace = walker->trace;
	bool *is_match = pool_allocate(&walker->pool, trace->function_count, sizeof *is_match);

	for (size_t at = 0; at < trace->listed_count; at++)
		is_match[trace->listed_calls[at].function] = true;
	return is_match;
}

static void *slow_calls_task(struct walker *walker, const void *arguments)
{
	const struct request *request = arguments;
	struct slow_calls *slow = pool_allocate(&walker->pool, 1, sizeof *slow);
	struct shortlist shortlist = { .pool = &walker->pool,
				       .is_match = request->glob
							   ? walker_match_all(walker, request->glob)
							   : functions_of_listed(walker),
				       .is_wanted = request->is_wanted,
				       .limit = request->limit };

	shortlist.matches = matches_start(walker, shortlist.is_match);
	rank_calls(walker, &shortlist);
	slow->calls = pool_allocate(&walker->pool, shortlist.count, sizeof *slow->calls);
	slow->count = shortlist.count;
	slow->seen = shortlist.seen;
	for (size_t at = 0; at < shortlist.count; at++)
		slow->calls[at] = slow_call_of(walker->trace, &shortlist.candidates[at]);
	collect_trees(walker, &shortlist, slow->calls);
	if (request->glob) {
		meanwhile_find(walker, slow->calls, slow->count);
		holders_find(walker, slow->calls, slow->count);
		throttled_find(walker, slow->calls, slow->count);
	}
	matches_free(&shortlist.matches);
	pool_free(shortlist.candidates);
	pool_free(shortlist.is_match);
	return slow;
}

struct slow_calls *slow_calls_find(struct walker *walker, const char *glob, size_t limit,
				   struct read_error *error)
{
	return walker_run(walker, slow_calls_task, &(struct request){ glob, limit, NULL }, error);
}

struct slow_calls *slow_calls_listed(struct walker *walker, const bool *is_wanted,
				     struct read_error *error)
{
	return walker_run(walker, slow_calls_task, &(struct request){ NULL, SIZE_MAX, is_wanted },
			  error);
}

void slow_calls_free(struct slow_calls *slow)
{
	pool_free_group(slow);
}
