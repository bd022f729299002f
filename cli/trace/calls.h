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

/* Makes room for one more call, and notes the time of the first. */
void calls_prepare(struct calls *calls, uint64_t ns);

/* Enters a call whose `function`, `flags`, `serial`, `argument` and `earlier_ns` are given. */
static inline void calls_enter(struct calls *calls, struct trace_call given, uint64_t ns)
{
	if (__builtin_expect(calls->depth + 1 >= calls->capacity || !calls->has_begun, 0))
		calls_prepare(calls, ns);

	struct trace_call *call = &calls->stack[++calls->depth];

	call->function = given.function;
	call->flags = given.flags | (calls->open_counts[given.function]++ ? CALL_RECURSIVE : 0);
	call->serial = given.serial;
	call->argument = given.argument;
	call->earlier_ns = given.earlier_ns;
	call->start_ns = ns;
	call->duration_ns = ns - calls->paused_ns;
	call->self_ns = 0;
	calls->totals.events += call_is_counted(&given);
	if (calls->visitor.enter)
		calls->visitor.enter(calls->visitor.context, call, calls->depth - 1);
}

/* Keeps what a later slice needs of a call that is left. */
void calls_remember(struct calls *calls, const struct trace_call *call);

/* Leaves the innermost call. `how` is 0, CALL_TAIL, CALL_LEFT or CALL_OPEN. */
static inline void calls_leave(struct calls *calls, uint32_t how, uint64_t ns)
{
	struct trace_call *call = &calls->stack[calls->depth--];
	const uint64_t duration = ns - calls->paused_ns - call->duration_ns;

	call->flags |= how;
	call->end_ns = calls->totals.last_ns = ns;
	call->duration_ns = duration;
	call->self_ns = duration - call->self_ns;
	call[-1].self_ns += duration;
	calls->open_counts[call->function]--;
	calls->totals.events += !(how & (CALL_LEFT | CALL_OPEN));
	if (how & CALL_LEFT)
		calls_remember(calls, call);
	if (calls->visitor.leave)
		calls->visitor.leave(calls->visitor.context, call, calls->depth);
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
