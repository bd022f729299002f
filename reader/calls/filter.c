/* Calls pass three stages in turn: the time window, the choice of functions, and the least
 * duration. What is left is timed afresh, so that the numbers still add up. */
#include "reader/calls/filter.h"

#include "reader/base/order.h"
#include "reader/calls/calls.h"
#include "reader/calls/coarse.h"

#include <string.h>

enum held_kind { HELD_CALL, HELD_POINT, HELD_NOTHING };

/* A call that has not yet lasted long enough, or a point that must not overtake one. */
struct held {
	enum held_kind kind;
	uint64_t outer;       /* the number of the held call around this one */
	uint64_t unpaused_ns; /* its start, on a clock that stands still in pauses */
	struct trace_call call;
	struct trace_point point;
	char *bytes;
};

enum window_state { BEFORE, INSIDE, AFTER };

struct filter {
	struct walker *walker;
	struct calls out;
	struct bypass bypass;

	uint64_t from_ns;
	uint64_t to_ns;
	enum window_state state;
	size_t depth;
	struct trace_call *early; /* the open calls, until the window begins */
	size_t early_capacity;

	size_t chosen_depth; /* within the outermost chosen call */

	uint64_t min_duration_ns;
	uint64_t paused_ns;
	/* Items are numbered from 1. Those from `first` up to `end` wait, at [number - offset]. */
	struct held *queue;
	size_t queue_capacity;
	uint64_t offset;
	uint64_t first;
	uint64_t end;
	uint64_t innermost; /* the held call that was entered last, unless it is below `first` */
};

static void emit_enter(struct filter *filter, struct trace_call call)
{
	if (calls_can_resume(&filter->out, call.serial)) {
		calls_resume(&filter->out, call.serial, call.start_ns);
		return;
	}
	if (call.flags & CALL_RESUMED) {
		/* Its earlier slices were left out, perhaps for lying before the window. */
		call.flags |= filter->from_ns ? CALL_NO_ENTRY : 0;
		call.earlier_ns = 0;
	}
	call.flags &= ~(uint32_t)(CALL_RESUMED | CALL_RECURSIVE);
	calls_enter(&filter->out, call, call.start_ns);
}

/* Passes on what no longer has to wait at the time `ns`; everything, if that is UINT64_MAX. */
static void release(struct filter *filter, uint64_t ns)
{
	for (; filter->first < filter->end; filter->first++) {
		struct held *held = &filter->queue[filter->first - filter->offset];

		if (held->kind == HELD_CALL) {
			if (ns != UINT64_MAX &&
			    ns - filter->paused_ns - held->unpaused_ns < filter->min_duration_ns)
				return;
			emit_enter(filter, held->call);
		} else if (held->kind == HELD_POINT) {
			calls_point(&filter->out, &held->point);
			pool_free(held->bytes);
		}
	}
}

static struct held *hold(struct filter *filter, enum held_kind kind)
{
	const size_t waiting = filter->end - filter->first;

	if (filter->first - filter->offset > waiting) {
		memmove(filter->queue, filter->queue + (filter->first - filter->offset),
			waiting * sizeof *filter->queue);
		filter->offset = filter->first;
	}
	filter->queue = pool_reserve(filter->out.pool, filter->queue, &filter->queue_capacity,
				     filter->end - filter->offset + 1, sizeof *filter->queue);

	struct held *held = &filter->queue[filter->end++ - filter->offset];

	held->kind = kind;
	return held;
}

static void choose_enter(struct filter *filter, const struct trace_call *call)
{
	if (!filter->chosen_depth && !walker_chooses(filter->walker, call->function))
		return;
	filter->chosen_depth++;
	if (!filter->min_duration_ns || calls_can_resume(&filter->out, call->serial)) {
		release(filter, UINT64_MAX);
		emit_enter(filter, *call);
		return;
	}

	struct held *held = hold(filter, HELD_CALL);

	held->call = *call;
	held->unpaused_ns = call->start_ns - filter->paused_ns;
	held->outer = filter->innermost;
	filter->innermost = filter->end - 1;
}

static void choose_leave(struct filter *filter, uint32_t how, uint64_t ns)
{
	if (!filter->chosen_depth)
		return;
	filter->chosen_depth--;
	release(filter, ns);
	if (filter->innermost < filter->first) {
		calls_leave(&filter->out, how, ns);
		return;
	}

	struct held *held = &filter->queue[filter->innermost - filter->offset];

	held->kind = HELD_NOTHING;
	filter->end -= filter->innermost == filter->end - 1;
	filter->innermost = held->outer;
	release(filter, ns);
}

static void choose_point(struct filter *filter, const struct trace_point *point)
{
	if (!filter->chosen_depth && filter->walker->selection.functions.count &&
	    point->kind != POINT_FREE && point->kind != POINT_GAP)
		return;
	release(filter, point->ns);
	filter->paused_ns += point->kind == POINT_PAUSE ? point->value : 0;
	if (filter->first == filter->end) {
		calls_point(&filter->out, point);
		return;
	}

	struct held *held = hold(filter, HELD_POINT);

	held->point = *point;
	held->bytes = point->size ? pool_copy(filter->out.pool, point->bytes, point->size) : NULL;
	held->point.bytes = held->bytes ? held->bytes : "";
}

/* Opens or closes the window as time reaches `ns`, and returns whether that lies inside it. */
static bool reach(struct filter *filter, uint64_t ns)
{
	if (filter->bypass.calls)
		filter->chosen_depth = filter->out.depth;
	if (filter->state == BEFORE && ns >= filter->from_ns) {
		filter->state = INSIDE;
		for (size_t depth = 0; depth < filter->depth; depth++) {
			struct trace_call *call = &filter->early[depth];

			call->flags =
				(call->flags & (CALL_HAS_ARGUMENT | CALL_COARSE)) | CALL_NO_ENTRY;
			call->start_ns = filter->from_ns;
			call->earlier_ns = 0;
			choose_enter(filter, call);
		}
		if (!filter->min_duration_ns && !filter->walker->selection.functions.count)
			filter->bypass.calls = &filter->out;
	}
	if (filter->state == INSIDE && ns > filter->to_ns) {
		filter->state = AFTER;
		filter->bypass.calls = NULL;
		while (filter->chosen_depth)
			choose_leave(filter, CALL_OPEN, filter->to_ns);
	}
	return filter->state == INSIDE;
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct filter *filter = context;

	if (reach(filter, call->start_ns)) {
		choose_enter(filter, call);
	} else if (filter->state == BEFORE) {
		filter->early = pool_reserve(filter->out.pool, filter->early,
					     &filter->early_capacity, depth + 1, sizeof *call);
		filter->early[depth] = *call;
	}
	filter->depth = depth + 1;
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct filter *filter = context;

	if (reach(filter, call->end_ns))
		choose_leave(filter,
			     call->flags & (CALL_LEFT | CALL_OPEN | CALL_TAIL | CALL_COARSE),
			     call->end_ns);
	filter->depth = depth;
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct filter *filter = context;
	struct trace_point clipped = *point;

	(void)depth;
	if (point->kind == POINT_PAUSE || point->kind == POINT_GAP || point_is_wait(point)) {
		const uint64_t end = least(point->ns + point->value, filter->to_ns);

		clipped.ns = greatest(point->ns, filter->from_ns);
		if (clipped.ns > end)
			return;
		clipped.value = end - clipped.ns;
	}
	if (reach(filter, clipped.ns))
		choose_point(filter, &clipped);
}

static void on_abandon(void *context, const struct trace_call *call)
{
	calls_abandon(&((struct filter *)context)->out, call->serial);
}

/* How many of the stream's blocks were begun by that time. */
static size_t blocks_begun_by(const struct stream *stream, const struct trace_clock *clock,
			      uint64_t ns)
{
	size_t low = 0;

	for (size_t high = stream->block_count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (clock_instant(clock, stream->blocks[middle].begun_ticks) <= ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The blocks with events in the window. One more at its start puts the time right. Coarse events
 * have times from before they were stored, so more may be needed at its end. */
static struct block_range blocks_in_window(const struct filter *filter, size_t thread)
{
	const struct trace *trace = filter->walker->trace;
	const struct stream *stream = trace->threads[thread].stream;
	const struct trace_file *file = thread_file(trace, thread);
	const struct trace_clock *clock = thread_clock(trace, thread);
	const size_t begun = blocks_begun_by(stream, clock, filter->from_ns);
	const uint64_t slack_ns = OVERDUE_PERIODS * (uint64_t)file->resolution_ns;

	return (struct block_range){
		begun - least(begun, 2),
		blocks_begun_by(stream, clock, least(filter->to_ns, LATEST_NS) + slack_ns) + 1
	};
}

bool filter_applies(const struct walker *walker, size_t thread)
{
	return selection_uses_time(&walker->selection) || walker->selection.functions.count ||
	       thread_file(walker->trace, thread)->since_ns;
}

struct walk_totals filter_walk(struct walker *walker, struct walk_plan plan,
			       const struct trace_visitor *visitor)
{
	const size_t thread = plan.thread;
	const struct selection *selection = &walker->selection;
	struct filter filter = {
		.walker = walker,
		.from_ns =
			greatest(selection->from_ns, thread_file(walker->trace, thread)->since_ns),
		.to_ns = selection->to_ns ? selection->to_ns : UINT64_MAX,
		.min_duration_ns = selection->min_duration_ns,
		.offset = 1,
		.first = 1,
		.end = 1,
	};

	if (!filter_applies(walker, thread))
		return builder_walk(walker, &plan, visitor);
	plan.whole = blocks_in_window(&filter, thread);
	filter.bypass.until_ns = filter.to_ns;
	plan.bypass = &filter.bypass;
	/* With nothing left to learn, the rest of the thread can go unread. */
	if (walker->threads[thread].knows_unmatched)
		plan.told = plan.whole;
	if (filter.from_ns > filter.to_ns)
		filter.state = AFTER;
	calls_start(&filter.out, &walker->pool, visitor, walker->selected_open_counts);
	builder_walk(walker, &plan,
		     &(struct trace_visitor){ .context = &filter,
					      .enter = on_enter,
					      .leave = on_leave,
					      .point = on_point,
					      .abandon = on_abandon });
	pool_free(filter.early);
	pool_free(filter.queue);
	return calls_finish(&filter.out);
}
