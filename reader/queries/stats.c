#include "reader/queries/stats.h"

#include "reader/base/order.h"
#include "reader/calls/profile.h"
#include "reader/calls/workers.h"
#include "reader/queries/histogram.h"

#include <stdlib.h>
#include <string.h>

enum { COARSENESS = CALL_COARSE | CALL_COARSE_CALLEE };

struct tally {
	struct function_stats sums;
	struct histogram durations;
};

struct counter {
	struct pool *pool;
	struct tally **tallies; /* by function; NULL until it runs */
	struct bucket_store buckets;
	struct thread_stats *threads; /* by thread */
	struct thread_stats *thread;  /* the one that is being read */
	bool reads_last_part;
};

static struct tally *new_tally(const struct counter *counter, uint32_t function)
{
	struct tally *tally = pool_allocate(counter->pool, 1, sizeof *tally);

	tally->sums.function = function;
	tally->sums.min_ns = UINT64_MAX;
	return tally;
}

static inline struct tally *tally_of(struct counter *counter, uint32_t function)
{
	if (!counter->tallies[function])
		counter->tallies[function] = new_tally(counter, function);
	return counter->tallies[function];
}

static inline void widen_range(struct tally *tally, uint64_t ns)
{
	tally->sums.min_ns = least(tally->sums.min_ns, ns);
	tally->sums.max_ns = greatest(tally->sums.max_ns, ns);
}

/* Of a call whose start is missing only a lower bound is known, and only the maximum can use it. */
static void finish_call(struct counter *counter, const struct trace_call *call)
{
	struct tally *tally = tally_of(counter, call->function);
	const uint64_t ns = call->earlier_ns + call->duration_ns;

	if ((call->flags & (CALL_NO_ENTRY | CALL_TRUE_START)) == CALL_NO_ENTRY) {
		tally->sums.max_ns = greatest(tally->sums.max_ns, ns);
		return;
	}
	widen_range(tally, ns);
	histogram_add(counter->pool, &tally->durations, &counter->buckets, ns);
}

static void note_open(const struct counter *counter, uint32_t function)
{
	struct thread_stats *thread = counter->thread;

	if (!thread->open)
		thread->open = pool_allocate(counter->pool, STATS_OPEN_CALLS, sizeof *thread->open);
	if (thread->open_depth < STATS_OPEN_CALLS)
		thread->open[thread->open_depth] = function;
	thread->open_depth++;
}

static inline void add_times(struct tally *tally, struct whole_call call)
{
	tally->sums.coarseness |= call.flags & COARSENESS;
	tally->sums.self_ns += call.self_ns;
	tally->sums.total_ns += call.flags & CALL_RECURSIVE ? 0 : call.duration_ns;
}

static void on_leave_many(void *context, const struct whole_call *calls, size_t count)
{
	struct counter *counter = context;

	for (const struct whole_call *each = calls; each < calls + count; each++) {
		const struct whole_call call = *each;
		struct tally *tally = tally_of(counter, call.function);

		tally->sums.calls++;
		add_times(tally, call);
		if (call.duration_ns < tally->sums.min_ns || call.duration_ns > tally->sums.max_ns)
			widen_range(tally, call.duration_ns);
		if (!histogram_try_add(&tally->durations, &counter->buckets, call.duration_ns))
			histogram_add(counter->pool, &tally->durations, &counter->buckets,
				      call.duration_ns);
	}
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct counter *counter = context;
	const struct whole_call slice = { call->function, call->flags, call->duration_ns,
					  call->self_ns };

	(void)depth;
	if (!(call->flags & (CALL_NO_ENTRY | CALL_RESUMED | CALL_LEFT | CALL_OPEN))) {
		on_leave_many(counter, &slice, 1);
		return;
	}

	struct tally *tally = tally_of(counter, call->function);

	tally->sums.calls += call_is_counted(call);
	/* Entries less exits, so one part's sum may wrap around until the others are added. */
	tally->sums.unfinished += call_is_counted(call);
	tally->sums.unfinished -= !(call->flags & (CALL_LEFT | CALL_OPEN | CALL_NO_ENTRY));
	add_times(tally, slice);
	if (call->flags & CALL_OPEN && counter->reads_last_part)
		note_open(counter, call->function);
	if (!(call->flags & CALL_LEFT))
		finish_call(counter, call);
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct counter *counter = context;

	if (depth && point_is_wait(point))
		waits_add(&tally_of(counter, point->function)->sums.waits, waits_of(point));
	if (point->kind == POINT_GAP && counter->reads_last_part)
		counter->thread->open_depth = 0;
}

static void on_abandon(void *context, const struct trace_call *call)
{
	finish_call(context, call);
}

static void count_profile(struct counter *counter, struct walker *walker, size_t thread)
{
	const struct profile profile = profile_load(walker, thread);

	for (size_t at = 1; at < profile.count; at++) {
		const struct profile_path *path = &profile.paths[at];
		struct function_stats *sums = &tally_of(counter, path->function)->sums;

		sums->coarseness |= path->is_coarse ? CALL_COARSE : 0;
		if (path->is_coarse && path->parent)
			tally_of(counter, profile.paths[path->parent].function)->sums.coarseness |=
				CALL_COARSE_CALLEE;
		sums->calls += path->calls;
		sums->unfinished += path->calls - least(path->exits, path->calls);
		sums->self_ns += path->self_ns;
		waits_add(&sums->waits, path->waits);
		waits_add(&counter->thread->totals.waits, path->waits);
		sums->total_ns += path->is_recursive ? 0 : path->total_ns;
		sums->min_ns = least(sums->min_ns, path->exits ? path->min_ns : UINT64_MAX);
		sums->max_ns = greatest(sums->max_ns, path->max_ns);
		counter->thread->totals.events += path->calls + path->exits;
	}
	counter->thread->totals.traced_ns = profile.paths[0].total_ns;
	if (profile.count > 1) {
		const struct stream *stream = walker->trace->threads[thread].stream;

		const struct trace_clock *clock = thread_clock(walker->trace, thread);

		counter->thread->totals.unplaced_ns = clock_duration(clock, stream->unplaced_ticks);
		counter->thread->totals.estimated_ns =
			clock_duration(clock, stream->estimated_ticks);
		counter->thread->totals.late_ticks = stream->late_ticks;
		counter->thread->totals.longest_late_ns = stream->longest_late_us * UINT64_C(1000);
	}
	for (uint32_t at = profile.current; at; at = profile.paths[at].parent)
		note_open(counter, profile.paths[at].function);
	pool_free(profile.paths);
}

static int compare_self_times(const void *left, const void *right)
{
	const struct function_stats *a = left;
	const struct function_stats *b = right;

	return a->self_ns != b->self_ns ? order_of(b->self_ns, a->self_ns)
					: order_of(a->function, b->function);
}

static uint64_t percentile(const struct counter *counter, const struct tally *tally,
			   unsigned percent)
{
	const uint64_t ns = histogram_percentile(&tally->durations, &counter->buckets, percent);

	return least(greatest(ns, tally->sums.min_ns), tally->sums.max_ns);
}

static void collect_functions(struct stats *stats, const struct counter *counter, size_t count)
{
	size_t capacity = 0;

	stats->functions =
		pool_reserve(counter->pool, NULL, &capacity, 1, sizeof *stats->functions);
	for (size_t function = 0; function < count; function++) {
		struct tally *tally = counter->tallies[function];

		if (!tally)
			continue;
		tally->sums.min_ns = least(tally->sums.min_ns, tally->sums.max_ns);
		tally->sums.waits = waits_within(tally->sums.waits, tally->sums.self_ns);
		if (stats->has_percentiles) {
			tally->sums.p50_ns = percentile(counter, tally, 50);
			tally->sums.p99_ns = percentile(counter, tally, 99);
		}
		stats->functions =
			pool_reserve(counter->pool, stats->functions, &capacity,
				     stats->function_count + 1, sizeof *stats->functions);
		stats->functions[stats->function_count++] = tally->sums;
		stats->calls += tally->sums.calls;
		stats->has_coarse |= tally->sums.coarseness != 0;
		pool_free(tally);
	}
	qsort(stats->functions, stats->function_count, sizeof *stats->functions,
	      compare_self_times);
}

static struct counter *new_counter(struct walker *walker)
{
	const struct trace *trace = walker->trace;
	struct counter *counter = pool_allocate(&walker->pool, 1, sizeof *counter);

	counter->pool = &walker->pool;
	counter->tallies = (struct tally **)pool_allocate(counter->pool, trace->function_count,
							  sizeof *counter->tallies);
	counter->threads =
		pool_allocate(counter->pool, trace->thread_count, sizeof *counter->threads);
	return counter;
}

static void *count_parts(struct walker *walker, struct worker *worker, bool *must_retry)
{
	struct counter *counter = new_counter(walker);
	const struct trace_visitor visitor = { .context = counter,
					       .leave = on_leave,
					       .point = on_point,
					       .abandon = on_abandon,
					       .leave_many = on_leave_many };

	for (struct thread_part part; worker_next(worker, &part);) {
		counter->thread = &counter->threads[part.thread];
		counter->reads_last_part = part.blocks.end == SIZE_MAX;
		if (walker->trace->threads[part.thread].stream->is_profile) {
			count_profile(counter, walker, part.thread);
			continue;
		}

		const struct walk_totals totals =
			walk_speculatively(walker, part, &visitor, must_retry);

		walk_totals_add(&counter->thread->totals, &totals);
	}
	return counter;
}

static void add_tally(struct counter *counter, const struct tally *more,
		      const struct bucket_store *buckets)
{
	struct tally *tally = tally_of(counter, more->sums.function);
	struct function_stats *sums = &tally->sums;

	sums->coarseness |= more->sums.coarseness;
	sums->calls += more->sums.calls;
	sums->unfinished += more->sums.unfinished;
	sums->self_ns += more->sums.self_ns;
	waits_add(&sums->waits, more->sums.waits);
	sums->total_ns += more->sums.total_ns;
	sums->min_ns = least(sums->min_ns, more->sums.min_ns);
	sums->max_ns = greatest(sums->max_ns, more->sums.max_ns);
	histogram_merge(counter->pool, &tally->durations, &counter->buckets, &more->durations,
			buckets);
}

static void add_counter(struct counter *counter, const struct counter *more,
			const struct trace *trace)
{
	for (size_t function = 0; function < trace->function_count; function++)
		if (more->tallies[function])
			add_tally(counter, more->tallies[function], &more->buckets);
	for (size_t at = 0; at < trace->thread_count; at++) {
		struct thread_stats *thread = &counter->threads[at];

		walk_totals_add(&thread->totals, &more->threads[at].totals);
		if (!more->threads[at].open_depth)
			continue;
		thread->open_depth = more->threads[at].open_depth;
		thread->open = pool_allocate(counter->pool, STATS_OPEN_CALLS, sizeof *thread->open);
		memcpy(thread->open, more->threads[at].open,
		       STATS_OPEN_CALLS * sizeof *thread->open);
	}
}

static void *stats_task(struct walker *walker, const void *arguments)
{
	const struct trace *trace = walker->trace;
	struct worker_results *results = workers_run(walker, ALL_THREADS, count_parts);
	struct counter *counter = results->count > 1 ? new_counter(walker) : results->items[0];
	struct stats *stats = pool_allocate(&walker->pool, 1, sizeof *stats);

	(void)arguments;
	for (size_t at = 0; results->count > 1 && at < results->count; at++)
		add_counter(counter, results->items[at], trace);
	pool_free(results);
	stats->threads = counter->threads;
	stats->thread_count = trace->thread_count;
	stats->has_percentiles = !trace->is_profile;
	for (size_t thread = 0; thread < trace->thread_count; thread++)
		walk_totals_add(&stats->totals, &stats->threads[thread].totals);
	collect_functions(stats, counter, trace->function_count);
	pool_free((void *)counter->tallies);
	pool_free(counter->buckets.counts);
	pool_free(counter);
	return stats;
}

struct stats *stats_build(struct walker *walker, struct read_error *error)
{
	return walker_run(walker, stats_task, NULL, error);
}

/* A call's duration includes the cost of about one event, so below twice that cost, most of it is
 * the tracer's. */
bool stats_too_short(const struct trace *trace, const struct stats *stats,
		     const struct function_stats *function)
{
	if (!function->calls || function->coarseness & CALL_COARSE)
		return false;

	const uint64_t typical_ns =
		stats->has_percentiles ? function->p50_ns : function->total_ns / function->calls;
	const uint64_t limit_ns = 2 * (uint64_t)trace->files->event_cost_ps / 1000;

	return typical_ns < limit_ns && function->self_ns / function->calls < 2 * limit_ns;
}

void stats_free(struct stats *stats)
{
	pool_free_group(stats);
}
