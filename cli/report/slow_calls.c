/* One reading of the trace ranks the calls, a second collects the winners, a third their
 * bystanders. */
#include "cli/report/slow_calls.h"

#include "cli/core/memory.h"
#include "cli/trace/private.h"

#include <stdlib.h>
#include <string.h>

struct candidate {
	size_t thread;
	struct trace_call call;
};

struct contest {
	bool *is_subject; /* by function */
	size_t thread;
	size_t limit;
	uint64_t seen;
	uint64_t bar_ns; /* a call must last longer to have a chance, once `limit` are known */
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
	struct bystander best; /* of the thread in hand */
};

struct study {
	struct trace *trace;
	size_t thread;
	struct collector *collectors; /* by start */
	size_t count;
	struct index by_serial; /* those of this thread */
	uint32_t *open;         /* collectors whose calls are on the stack */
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

static void keep_slowest(struct contest *contest)
{
	if (contest->count)
		qsort(contest->candidates, contest->count, sizeof *contest->candidates,
		      compare_candidates);
	if (contest->count > contest->limit) {
		contest->count = contest->limit;
		contest->bar_ns = contest->candidates[contest->count - 1].call.duration_ns;
	}
}

static void compete(void *context, const struct trace_call *call)
{
	struct contest *contest = context;
	const uint64_t ns = call->earlier_ns + call->duration_ns;

	contest->seen += contest->is_subject[call->function];
	if (!contest->is_subject[call->function] || ns < contest->bar_ns)
		return;
	contest->candidates = reserve(contest->candidates, &contest->capacity, contest->count + 1,
				      sizeof *contest->candidates);
	contest->candidates[contest->count] = (struct candidate){ contest->thread, *call };
	contest->candidates[contest->count].call.duration_ns = ns;
	if (++contest->count / 2 > contest->limit)
		keep_slowest(contest);
}

static void compete_if_ended(void *context, const struct trace_call *call, size_t depth)
{
	(void)depth;
	if (!(call->flags & CALL_LEFT))
		compete(context, call);
}

static void compete_unwound(void *context, const struct trace_call *call)
{
	struct trace_call unwound = *call;

	unwound.flags |= CALL_LEFT;
	compete(context, &unwound);
}

static void collect_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct study *study = context;
	const uint32_t found = index_get(&study->by_serial, call->serial);

	if (found) {
		struct collector *collector = &study->collectors[found - 1];

		collector->depth = depth;
		if (!collector->has_begun)
			collector->slow->call.start_ns = call->start_ns;
		collector->has_begun = true;
		study->open[study->open_count++] = found - 1;
	}
	for (size_t at = 0; at < study->open_count; at++) {
		struct collector *collector = &study->collectors[study->open[at]];
		struct slow_call *slow = collector->slow;
		const size_t known = collector->builder.tree.count;

		tree_enter(&collector->builder, call, depth - collector->depth);
		slow->first_starts = reserve(slow->first_starts, &collector->start_capacity,
					     collector->builder.tree.count, sizeof(uint64_t));
		for (size_t node = known; node < collector->builder.tree.count; node++)
			slow->first_starts[node] = call->start_ns;
	}
}

static void collect_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct study *study = context;

	for (size_t at = study->open_count; at--;) {
		struct collector *collector = &study->collectors[study->open[at]];

		tree_leave(&collector->builder, call, depth - collector->depth);
		if (depth == collector->depth) {
			collector->slow->call.end_ns = call->end_ns;
			study->open_count--;
		}
	}
}

static void collect_point(void *context, const struct trace_point *point, size_t depth)
{
	const struct study *study = context;

	(void)depth;
	if (point->kind != POINT_MARK && point->kind != POINT_CUSTOM && point->kind != POINT_TYPED)
		return;
	for (size_t at = 0; at < study->open_count; at++) {
		struct slow_call *slow = study->collectors[study->open[at]].slow;

		if (++slow->marks_seen > MOST_MARKS)
			continue;
		if (!slow->marks)
			slow->marks = allocate(MOST_MARKS, sizeof *slow->marks);
		slow->marks[slow->mark_count] = *point;
		slow->marks[slow->mark_count++].bytes = trace_own(
			study->trace, memcpy(allocate(point->size, 1), point->bytes, point->size));
	}
}

static void collect_thread(struct study *study)
{
	const struct trace_visitor visitor = { .context = study,
					       .enter = collect_enter,
					       .leave = collect_leave,
					       .point = collect_point };

	for (size_t at = 0; at < study->count; at++)
		if (study->collectors[at].slow->thread == study->thread)
			index_set(&study->by_serial, study->collectors[at].slow->call.serial,
				  (uint32_t)at + 1);
	if (study->by_serial.count)
		trace_walk(study->trace, study->thread, &visitor);
	index_free(&study->by_serial);
}

/* The thread has had the same `depth` calls open since its last event. */
static void watch_until(struct study *study, uint64_t ns, size_t depth)
{
	const uint64_t since = study->last_ns;

	study->last_ns = ns;
	while (study->next_to_start < study->count &&
	       study->collectors[study->next_to_start].slow->call.start_ns < ns)
		study->current[study->current_count++] = (uint32_t)study->next_to_start++;
	for (size_t at = study->current_count; depth && at--;) {
		struct collector *collector = &study->collectors[study->current[at]];
		const struct trace_call *call = &collector->slow->call;

		if (call->end_ns <= since) {
			study->current[at] = study->current[--study->current_count];
			continue;
		}

		const uint64_t shared = least(call->end_ns, ns) - greatest(call->start_ns, since);

		if (shared <= collector->best.ns)
			continue;
		collector->best = (struct bystander){ study->thread, shared, depth, { 0 } };
		for (size_t frame = 0; frame < least(depth, BYSTANDER_FRAMES); frame++)
			collector->best.functions[frame] = study->path[depth - 1 - frame];
	}
}

static void watch_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct study *study = context;

	watch_until(study, call->start_ns, depth);
	study->path = reserve(study->path, &study->path_capacity, depth + 1, sizeof *study->path);
	study->path[depth] = call->function;
}

static void watch_leave(void *context, const struct trace_call *call, size_t depth)
{
	watch_until(context, call->end_ns, depth + 1);
}

static void add_bystander(struct slow_call *slow, const struct bystander *bystander)
{
	size_t place = slow->bystander_count;

	slow->bystander_count = least(place + 1, MOST_BYSTANDERS);
	for (; place && slow->bystanders[place - 1].ns < bystander->ns; place--)
		if (place < MOST_BYSTANDERS)
			slow->bystanders[place] = slow->bystanders[place - 1];
	if (place < MOST_BYSTANDERS)
		slow->bystanders[place] = *bystander;
}

static void watch_thread(struct study *study)
{
	const struct trace_visitor visitor = { .context = study,
					       .enter = watch_enter,
					       .leave = watch_leave };

	study->next_to_start = study->current_count = 0;
	trace_walk(study->trace, study->thread, &visitor);
	for (size_t at = 0; at < study->next_to_start; at++) {
		struct collector *collector = &study->collectors[at];
		const size_t owner = collector->slow->thread;

		/* Times in different files have nothing to do with each other. */
		if (collector->best.ns && owner != study->thread &&
		    file_of(study->trace, owner) == file_of(study->trace, study->thread))
			add_bystander(collector->slow, &collector->best);
		collector->best.ns = 0;
	}
}

static int compare_starts(const void *left, const void *right)
{
	return order_of(((const struct collector *)left)->slow->call.start_ns,
			((const struct collector *)right)->slow->call.start_ns);
}

static void study_calls(struct trace *trace, const struct slow_calls *slow)
{
	struct study study = { .trace = trace,
			       .collectors = allocate(slow->count, sizeof *study.collectors),
			       .count = slow->count,
			       .open = allocate(slow->count, sizeof *study.open),
			       .current = allocate(slow->count, sizeof *study.current) };

	for (size_t at = 0; at < slow->count; at++)
		study.collectors[at].slow = &slow->calls[at];
	for (study.thread = 0; study.thread < trace->thread_count; study.thread++)
		collect_thread(&study);
	for (size_t at = 0; at < slow->count; at++)
		slow->calls[at].tree = tree_finish(&study.collectors[at].builder);
	qsort(study.collectors, study.count, sizeof *study.collectors, compare_starts);
	if (slow->count && trace->thread_count > 1)
		for (study.thread = 0; study.thread < trace->thread_count; study.thread++)
			watch_thread(&study);
	free(study.collectors);
	free(study.open);
	free(study.current);
	free(study.path);
}

struct slow_calls slow_calls_find(struct trace *trace, const char *glob, size_t limit)
{
	struct contest contest = { .is_subject = allocate(trace->function_count, sizeof(bool)),
				   .limit = limit };
	const struct trace_visitor visitor = { .context = &contest,
					       .leave = compete_if_ended,
					       .abandon = compete_unwound };

	for (uint32_t function = 0; function < trace->function_count; function++)
		contest.is_subject[function] = trace_matches(trace, function, glob);
	for (; contest.thread < trace->thread_count; contest.thread++)
		trace_walk(trace, contest.thread, &visitor);
	keep_slowest(&contest);

	const struct slow_calls slow = { allocate(contest.count, sizeof *slow.calls), contest.count,
					 contest.seen };

	for (size_t at = 0; at < contest.count; at++) {
		slow.calls[at].thread = contest.candidates[at].thread;
		slow.calls[at].call = contest.candidates[at].call;
	}
	free(contest.candidates);
	free(contest.is_subject);
	study_calls(trace, &slow);
	return slow;
}

void slow_calls_free(struct slow_calls *slow)
{
	for (size_t at = 0; at < slow->count; at++) {
		tree_free(&slow->calls[at].tree);
		free(slow->calls[at].first_starts);
		free(slow->calls[at].marks);
	}
	free(slow->calls);
	*slow = (struct slow_calls){ 0 };
}
