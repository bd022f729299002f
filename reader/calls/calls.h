/* The open calls of a thread: times them, and tells a visitor. The caller sees to it that they nest
 * and that time never goes back. */
#ifndef LUGE_READER_CALLS_CALLS_H
#define LUGE_READER_CALLS_CALLS_H

#include "reader/base/hash_map.h"
#include "reader/calls/visitor.h"

struct open_call {
	struct trace_call call;
	uint64_t unpaused_start_ns; /* its start, on a clock that stands still in pauses */
	uint64_t callees_ns;        /* the sum of their durations so far */
};

struct calls {
	struct pool *pool;
	struct trace_visitor visitor;
	struct open_call *stack; /* [0] stands for the thread, and [depth] is the innermost */
	size_t depth;
	size_t capacity;
	uint32_t *open_counts; /* by function */
	uint64_t paused_ns;
	bool has_begun;
	struct walk_totals totals;
	struct trace_call *left; /* those that may be resumed, in any order */
	size_t left_count;
	size_t left_capacity;
	struct hash_map left_by_serial;
};

void calls_start(struct calls *calls, struct pool *pool, const struct trace_visitor *visitor,
		 uint32_t *open_counts);

/* For a walk that tells its visitor of only a part of a thread. The calls that are open at the
 * edges are resumed and left there, so that the parts add up to the whole. */
void calls_begin_part(struct calls *calls, const struct trace_visitor *visitor, uint64_t ns);
void calls_end_part(struct calls *calls, uint64_t ns);

/* No call may be open. Abandons those that were left. */
struct walk_totals calls_finish(struct calls *calls);

/* Enters a call whose `function`, `flags`, `serial`, `argument` and `earlier_ns` are given. */
void calls_enter(struct calls *calls, struct trace_call given, uint64_t ns);

/* Leaves the innermost call. `how` is 0, CALL_TAIL, CALL_LEFT or CALL_OPEN, and may have
 * CALL_COARSE. */
void calls_leave(struct calls *calls, uint32_t how, uint64_t ns);

/* Does the work of those two for many events in a row, with its state where a loop can keep it in
 * registers. A batch goes no deeper than calls_room() allows, and nothing else may touch the calls
 * until it ends. */
struct call_batch {
	const struct trace_visitor *visitor;
	struct open_call *top;
	size_t depth;
	uint32_t *open_counts;
	uint64_t paused_ns;
};

/* One call that is not inlined would put the batch, and all that holds it, in memory. */
#define BATCH_INLINE __attribute__((always_inline)) static inline

static inline size_t calls_room(const struct calls *calls)
{
	return calls->has_begun ? calls->capacity - 1 - calls->depth : 0;
}

static inline struct call_batch calls_begin_batch(const struct calls *calls)
{
	return (struct call_batch){ &calls->visitor, &calls->stack[calls->depth], calls->depth,
				    calls->open_counts, calls->paused_ns };
}

/* `events` counts its stored entries and exits, and `ns` is the time of the last callback. */
BATCH_INLINE void calls_end_batch(struct calls *calls, const struct call_batch *batch,
				  uint64_t events, uint64_t ns)
{
	if (events || calls->depth != batch->depth)
		calls->totals.last_ns = ns;
	calls->depth = batch->depth;
	calls->totals.events += events;
}

/* Tells the visitor nothing. */
BATCH_INLINE struct trace_call *batch_push(struct call_batch *batch, struct trace_call given,
					   uint64_t ns)
{
	struct open_call *open = ++batch->top;
	struct trace_call *call = &open->call;

	call->function = given.function;
	call->flags = given.flags | (batch->open_counts[given.function]++ ? CALL_RECURSIVE : 0);
	call->serial = given.serial;
	call->argument = given.argument;
	call->earlier_ns = given.earlier_ns;
	call->start_ns = ns;
	open->unpaused_start_ns = ns - batch->paused_ns;
	open->callees_ns = 0;
	batch->depth++;
	return call;
}

BATCH_INLINE void charge_caller(struct open_call *caller, uint32_t how, uint64_t duration_ns)
{
	caller->callees_ns += duration_ns;
	if (how & CALL_COARSE)
		caller->call.flags |= CALL_COARSE_CALLEE;
}

/* Tells the visitor nothing. */
BATCH_INLINE struct whole_call batch_pop(struct call_batch *batch, uint32_t how, uint64_t ns)
{
	const struct open_call *open = batch->top--;
	const uint64_t duration = ns - batch->paused_ns - open->unpaused_start_ns;
	const struct whole_call call = { open->call.function, open->call.flags | how, duration,
					 duration - open->callees_ns };

	charge_caller(batch->top, how, duration);
	batch->open_counts[call.function]--;
	batch->depth--;
	return call;
}

/* A push and a pop with nothing between them. `how` is 0 or CALL_COARSE. */
BATCH_INLINE struct whole_call batch_leaf(struct call_batch *batch, uint32_t function, uint32_t how,
					  uint64_t duration_ns)
{
	charge_caller(batch->top, how, duration_ns);
	return (struct whole_call){ function,
				    how | (batch->open_counts[function] ? CALL_RECURSIVE : 0),
				    duration_ns, duration_ns };
}

BATCH_INLINE void batch_enter(struct call_batch *batch, struct trace_call given, uint64_t ns)
{
	const struct trace_call *call = batch_push(batch, given, ns);

	if (batch->visitor->enter)
		batch->visitor->enter(batch->visitor->context, call, batch->depth - 1);
}

BATCH_INLINE void batch_leave(struct call_batch *batch, uint32_t how, uint64_t ns)
{
	struct trace_call *call = &batch->top->call;
	const struct whole_call whole = batch_pop(batch, how, ns);

	call->flags = whole.flags;
	call->end_ns = ns;
	call->duration_ns = whole.duration_ns;
	call->self_ns = whole.self_ns;
	if (batch->visitor->leave)
		batch->visitor->leave(batch->visitor->context, call, batch->depth);
}

/* After a batch on `ahead`, which had the same calls open before it. Tells the visitor nothing, and
 * leaves self times and sums wrong. */
void calls_catch_up(struct calls *calls, const struct calls *ahead);

static inline bool calls_can_resume(const struct calls *calls, uint64_t serial)
{
	return hash_map_get(&calls->left_by_serial, serial);
}

/* These two do nothing unless the call was left with CALL_LEFT, and not resumed since. */
void calls_resume(struct calls *calls, uint64_t serial, uint64_t ns);
void calls_abandon(struct calls *calls, uint64_t serial);

/* Tells the visitor of a point, with its `serial` and `function` filled in. After a pause or a
 * wait, the next event must not come before its end. A value that has the serial of another call
 * than the innermost is dropped. */
void calls_point(struct calls *calls, const struct trace_point *point);

#endif
