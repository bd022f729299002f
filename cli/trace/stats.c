#include "cli/trace/stats.h"

#include "cli/core/memory.h"
#include "cli/trace/histogram.h"
#include "cli/trace/private.h"
#include "cli/trace/profile.h"

#include <stdlib.h>

struct tally {
	struct function_stats sums;
	struct histogram durations;
};

struct counter {
	struct tally **tallies; /* by function; NULL until it runs */
	struct bucket_pool pool;
	struct thread_stats *thread;
};

static struct tally *new_tally(uint32_t function)
{
	struct tally *tally = allocate(1, sizeof *tally);

	tally->sums.function = function;
	tally->sums.min_ns = UINT64_MAX;
	return tally;
}

static inline struct tally *tally_of(struct counter *counter, uint32_t function)
{
	if (!counter->tallies[function])
		counter->tallies[function] = new_tally(function);
	return counter->tallies[function];
}

static inline void widen_range(struct tally *tally, uint64_t ns)
{
	tally->sums.min_ns = least(tally->sums.min_ns, ns);
	tally->sums.max_ns = greatest(tally->sums.max_ns, ns);
}

/* Of a call whose start is missing only a lower bound is known, and only the maximum can use it. */
static void finish_call(struct counter *counter, const struct trace_call *call, bool had_exit)
{
	struct tally *tally = tally_of(counter, call->function);
	const uint64_t ns = call->earlier_ns + call->duration_ns;

	tally->sums.unfinished += !had_exit && !(call->flags & CALL_NO_ENTRY);
	if ((call->flags & (CALL_NO_ENTRY | CALL_TRUE_START)) == CALL_NO_ENTRY) {
		tally->sums.max_ns = greatest(tally->sums.max_ns, ns);
		return;
	}
	widen_range(tally, ns);
	histogram_add(&tally->durations, &counter->pool, ns);
}

static void note_open(struct thread_stats *thread, uint32_t function)
{
	if (!thread->open)
		thread->open = allocate(STATS_OPEN_CALLS, sizeof *thread->open);
	if (thread->open_depth < STATS_OPEN_CALLS)
		thread->open[thread->open_depth] = function;
	thread->open_depth++;
}

static inline void add_times(struct tally *tally, const struct trace_call *call)
{
	tally->sums.self_ns += call->self_ns;
	tally->sums.total_ns += call->flags & CALL_RECURSIVE ? 0 : call->duration_ns;
}

static __attribute__((noinline)) void leave_in_any_way(struct counter *counter,
						       const struct trace_call *call)
{
	struct tally *tally = tally_of(counter, call->function);

	tally->sums.calls += call_is_counted(call);
	add_times(tally, call);
	if (call->flags & CALL_OPEN)
		note_open(counter->thread, call->function);
	if (!(call->flags & CALL_LEFT))
		finish_call(counter, call, !(call->flags & CALL_OPEN));
}

/* The usual case calls nothing, and so saves no registers. */
static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct counter *counter = context;
	struct tally *tally = counter->tallies[call->function];

	(void)depth;
	if (!tally || call->flags & (CALL_NO_ENTRY | CALL_RESUMED | CALL_LEFT | CALL_OPEN) ||
	    !histogram_try_add(&tally->durations, &counter->pool, call->duration_ns)) {
		leave_in_any_way(counter, call);
		return;
	}
	tally->sums.calls++;
	add_times(tally, call);
	widen_range(tally, call->duration_ns);
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	(void)depth;
	if (point->kind == POINT_GAP)
		((struct counter *)context)->thread->open_depth = 0;
}

static void on_abandon(void *context, const struct trace_call *call)
{
	finish_call(context, call, false);
}

static void count_profile(struct counter *counter, struct trace *trace, size_t thread)
{
	const struct profile profile = profile_load(trace, thread);

	for (size_t at = 1; at < profile.count; at++) {
		const struct profile_path *path = &profile.paths[at];
		struct function_stats *sums = &tally_of(counter, path->function)->sums;

		sums->calls += path->calls;
		sums->unfinished += path->calls - least(path->exits, path->calls);
		sums->self_ns += path->self_ns;
		sums->total_ns += path->is_recursive ? 0 : path->total_ns;
		sums->min_ns = least(sums->min_ns, path->exits ? path->min_ns : UINT64_MAX);
		sums->max_ns = greatest(sums->max_ns, path->max_ns);
		counter->thread->totals.events += path->calls + path->exits;
	}
	counter->thread->totals.traced_ns = profile.paths[0].total_ns;
	for (uint32_t at = profile.current; at; at = profile.paths[at].parent)
		note_open(counter->thread, profile.paths[at].function);
	free(profile.paths);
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
	const uint64_t ns = histogram_percentile(&tally->durations, &counter->pool, percent);

	return least(greatest(ns, tally->sums.min_ns), tally->sums.max_ns);
}

static void collect_functions(struct stats *stats, const struct counter *counter, size_t count)
{
	size_t capacity = 0;

	stats->functions = reserve(NULL, &capacity, 1, sizeof *stats->functions);
	for (size_t function = 0; function < count; function++) {
		struct tally *tally = counter->tallies[function];

		if (!tally)
			continue;
		tally->sums.min_ns = least(tally->sums.min_ns, tally->sums.max_ns);
		if (stats->has_percentiles) {
			tally->sums.p50_ns = percentile(counter, tally, 50);
			tally->sums.p99_ns = percentile(counter, tally, 99);
		}
		stats->functions = reserve(stats->functions, &capacity, stats->function_count + 1,
					   sizeof *stats->functions);
		stats->functions[stats->function_count++] = tally->sums;
		stats->calls += tally->sums.calls;
		free(tally);
	}
	qsort(stats->functions, stats->function_count, sizeof *stats->functions,
	      compare_self_times);
}

static struct stats count_all(struct trace *trace, bool *is_wrong)
{
	struct stats stats = { .threads = allocate(trace->thread_count, sizeof *stats.threads),
			       .thread_count = trace->thread_count,
			       .first_ns = UINT64_MAX,
			       .has_percentiles = !trace->is_profile };
	struct counter counter = { .tallies = (struct tally **)allocate(trace->function_count,
									sizeof *counter.tallies) };
	const struct trace_visitor visitor = {
		.context = &counter, .leave = on_leave, .point = on_point, .abandon = on_abandon
	};

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		struct walk_totals *totals = &stats.threads[thread].totals;

		counter.thread = &stats.threads[thread];
		if (trace->threads[thread].data->is_profile)
			count_profile(&counter, trace, thread);
		else
			*totals = trace_walk_hastily(trace, thread, &visitor, is_wrong);
		stats.events += totals->events;
		stats.traced_ns += totals->traced_ns;
		stats.first_ns =
			least(stats.first_ns, totals->last_ns ? totals->first_ns : UINT64_MAX);
		stats.last_ns = greatest(stats.last_ns, totals->last_ns);
	}
	stats.first_ns = least(stats.first_ns, stats.last_ns);
	collect_functions(&stats, &counter, trace->function_count);
	free((void *)counter.tallies);
	free(counter.pool.counts);
	return stats;
}

struct stats stats_build(struct trace *trace)
{
	bool is_wrong = false;
	struct stats stats = count_all(trace, &is_wrong);

	if (is_wrong) {
		stats_free(&stats);
		stats = count_all(trace, &is_wrong);
	}
	return stats;
}

/* A call's duration holds about one event's cost, which is then over half of it. */
bool stats_too_short(const struct trace *trace, const struct stats *stats,
		     const struct function_stats *function)
{
	if (!function->calls)
		return false;

	const uint64_t typical_ns =
		stats->has_percentiles ? function->p50_ns : function->total_ns / function->calls;
	const uint64_t limit_ns = 2 * (uint64_t)trace->files->event_cost_ps / 1000;

	return typical_ns < limit_ns && function->self_ns / function->calls < 2 * limit_ns;
}

void stats_free(struct stats *stats)
{
	for (size_t thread = 0; thread < stats->thread_count; thread++)
		free(stats->threads[thread].open);
	free(stats->threads);
	free(stats->functions);
	*stats = (struct stats){ 0 };
}
