/* The open calls of a thread: times them, and tells a visitor. The caller sees to it that they nest
 * and that time never goes back. */
#ifndef LUGE_CLI_TRACE_CALLS_H
#define LUGE_CLI_TRACE_CALLS_H

#include "cli/core/index.h"
#include "cli/trace/walk.h"

/* While a call is open, its `duration_ns` holds its start on a clock that stands still in pauses,
 * and its `self_ns` the durations of its callees so far. */
struct calls {
	struct trace_visitor visitor;
	struct trace_call *stack; /* [0] stands for the thread, and [depth] is the innermost */
	size_t depth;
	size_t capacity;
	uint32_t *open_counts; /* by function */
	uint64_t paused_ns;
	bool has_begun;
	struct walk_totals totals;
	struct trace_call *left; /* those that may be resumed, in any order */
	size_t left_count;
	size_t left_capacity;
	struct index left_by_serial;
};

void calls_start(struct calls *calls, const struct trace_visitor *visitor, uint32_t *open_counts);

/* No call may be open. Abandons those that were left. */
struct walk_totals calls_finish(struct calls *calls);

/* Enters a call whose `function`, `flags`, `serial`, `argument` and `earlier_ns` are given. */
void calls_enter(struct calls *calls, struct trace_call given, uint64_t ns);

/* Leaves the innermost call. `how` is 0, CALL_TAIL, CALL_LEFT or CALL_OPEN. */
void calls_leave(struct calls *calls, uint32_t how, uint64_t ns);

/* The core of those two, with its state where a loop can keep it in registers. A burst goes no
 * deeper than calls_room() allows, and nothing else may touch the calls until it ends. */
struct call_burst {
	const struct trace_visitor *visitor;
	struct trace_call *top;
	size_t depth;
	uint32_t *open_counts;
	uint64_t paused_ns;
};

static inline size_t calls_room(const struct calls *calls)
{
	return calls->has_begun ? calls->capacity - 1 - calls->depth : 0;
}

static inline struct call_burst calls_begin_burst(const struct calls *calls)
{
	return (struct call_burst){ &calls->visitor, &calls->stack[calls->depth], calls->depth,
				    calls->open_counts, calls->paused_ns };
}

/* `events` counts its stored entries and exits, and `ns` is the time of the last callback. */
static inline void calls_end_burst(struct calls *calls, const struct call_burst *burst,
				   uint64_t events, uint64_t ns)
{
	if (events || calls->depth != burst->depth)
		calls->totals.last_ns = ns;
	calls->depth = burst->depth;
	calls->totals.events += events;
}

static inline void burst_enter(struct call_burst *burst, struct trace_call given, uint64_t ns)
{
	struct trace_call *call = ++burst->top;

	call->function = given.function;
	call->flags = given.flags | (burst->open_counts[given.function]++ ? CALL_RECURSIVE : 0);
	call->serial = given.serial;
	call->argument = given.argument;
	call->earlier_ns = given.earlier_ns;
	call->start_ns = ns;
	call->duration_ns = ns - burst->paused_ns;
	call->self_ns = 0;
	if (burst->visitor->enter)
		burst->visitor->enter(burst->visitor->context, call, burst->depth);
	burst->depth++;
}

static inline void burst_leave(struct call_burst *burst, uint32_t how, uint64_t ns)
{
	struct trace_call *call = burst->top--;
	const uint64_t duration = ns - burst->paused_ns - call->duration_ns;

	call->flags |= how;
	call->end_ns = ns;
	call->duration_ns = duration;
	call->self_ns = duration - call->self_ns;
	call[-1].self_ns += duration;
	burst->open_counts[call->function]--;
	burst->depth--;
	if (burst->visitor->leave)
		burst->visitor->leave(burst->visitor->context, call, burst->depth);
}

static inline bool calls_can_resume(const struct calls *calls, uint64_t serial)
{
	return index_get(&calls->left_by_serial, serial);
}

/* These two do nothing unless the call was left. */
void calls_resume(struct calls *calls, uint64_t serial, uint64_t ns);
void calls_abandon(struct calls *calls, uint64_t serial);

/* After a pause, time goes on from its end. */
void calls_point(struct calls *calls, const struct trace_point *point);

#endif
