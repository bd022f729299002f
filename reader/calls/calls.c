#include "reader/calls/calls.h"

#include "reader/base/order.h"

struct waits waits_within(struct waits waits, uint64_t ns)
{
	const uint64_t blocked_ns = least(waits.blocked_ns, ns);

	return (struct waits){ blocked_ns, least(waits.preempted_ns, ns - blocked_ns) };
}

void walk_totals_add(struct walk_totals *sum, const struct walk_totals *more)
{
	if (more->last_ns)
		sum->first_ns =
			sum->last_ns ? least(sum->first_ns, more->first_ns) : more->first_ns;
	sum->last_ns = greatest(sum->last_ns, more->last_ns);
	sum->events += more->events;
	sum->traced_ns += more->traced_ns;
	sum->paused_ns += more->paused_ns;
	waits_add(&sum->waits, more->waits);
	sum->unplaced_ns += more->unplaced_ns;
	sum->estimated_ns += more->estimated_ns;
	sum->late_ticks += more->late_ticks;
	sum->longest_late_ns = greatest(sum->longest_late_ns, more->longest_late_ns);
}

void calls_start(struct calls *calls, struct pool *pool, const struct trace_visitor *visitor,
		 uint32_t *open_counts)
{
	*calls = (struct calls){ .pool = pool, .visitor = *visitor };
	calls->open_counts = open_counts;
	calls->stack = pool_reserve(calls->pool, NULL, &calls->capacity, 1, sizeof *calls->stack);
}

void calls_begin_part(struct calls *calls, const struct trace_visitor *visitor, uint64_t ns)
{
	calls->visitor = *visitor;
	calls->has_begun = calls->depth;
	calls->totals = (struct walk_totals){ .first_ns = calls->depth ? ns : 0,
					      .last_ns = calls->depth ? ns : 0 };
	calls->stack[0].callees_ns = 0;
	for (size_t depth = 1; depth <= calls->depth; depth++) {
		struct open_call *open = &calls->stack[depth];

		open->call.flags |= CALL_RESUMED;
		open->call.earlier_ns += ns - calls->paused_ns - open->unpaused_start_ns;
		open->call.start_ns = ns;
		open->unpaused_start_ns = ns - calls->paused_ns;
		open->callees_ns = 0;
		if (visitor->enter)
			visitor->enter(visitor->context, &open->call, depth - 1);
	}
}

/* What becomes of the calls that have been left is for a later part to tell. */
void calls_end_part(struct calls *calls, uint64_t ns)
{
	while (calls->depth)
		calls_leave(calls, CALL_LEFT, ns);
	calls->left_count = 0;
}

struct walk_totals calls_finish(struct calls *calls)
{
	while (calls->left_count)
		calls_abandon(calls, calls->left[calls->left_count - 1].serial);
	calls->totals.traced_ns = calls->stack[0].callees_ns;
	pool_free(calls->stack);
	pool_free(calls->left);
	hash_map_free(&calls->left_by_serial);
	return calls->totals;
}

static void note_time(struct calls *calls, uint64_t ns)
{
	if (!calls->has_begun)
		calls->totals.first_ns = ns;
	calls->has_begun = true;
	calls->totals.last_ns = ns;
}

void calls_enter(struct calls *calls, struct trace_call given, uint64_t ns)
{
	note_time(calls, ns);
	if (!calls_room(calls))
		calls->stack = pool_reserve(calls->pool, calls->stack, &calls->capacity,
					    calls->depth + 2, sizeof *calls->stack);

	struct call_batch batch = calls_begin_batch(calls);

	batch_enter(&batch, given, ns);
	calls_end_batch(calls, &batch, call_is_counted(&given), ns);
}

void calls_catch_up(struct calls *calls, const struct calls *ahead)
{
	calls->stack = pool_reserve(calls->pool, calls->stack, &calls->capacity, ahead->depth + 1,
				    sizeof *calls->stack);

	struct call_batch batch = calls_begin_batch(calls);

	while (batch.depth > ahead->depth ||
	       batch.top->call.serial != ahead->stack[batch.depth].call.serial)
		batch_pop(&batch, 0, ahead->totals.last_ns);
	while (batch.depth < ahead->depth) {
		const struct trace_call *call = &ahead->stack[batch.depth + 1].call;

		batch_push(&batch, *call, call->start_ns);
	}
	calls->depth = batch.depth;
	note_time(calls, ahead->totals.last_ns);
}

/* Keeps what a later slice needs of a call that is left. */
static void remember(struct calls *calls, const struct trace_call *call)
{
	calls->left = pool_reserve(calls->pool, calls->left, &calls->left_capacity,
				   calls->left_count + 1, sizeof *calls->left);
	calls->left[calls->left_count++] = (struct trace_call){
		.function = call->function,
		.flags = call->flags &
			 (CALL_NO_ENTRY | CALL_TRUE_START | CALL_HAS_ARGUMENT | CALL_COARSE),
		.serial = call->serial,
		.argument = call->argument,
		.earlier_ns = call->earlier_ns + call->duration_ns,
	};
	hash_map_set(calls->pool, &calls->left_by_serial, call->serial,
		     (uint32_t)calls->left_count);
}

void calls_leave(struct calls *calls, uint32_t how, uint64_t ns)
{
	struct call_batch batch = calls_begin_batch(calls);

	batch_leave(&batch, how, ns);
	calls_end_batch(calls, &batch, !(how & (CALL_LEFT | CALL_OPEN)), ns);
	if (how & CALL_LEFT)
		remember(calls, &batch.top[1].call);
}

static bool take_left(struct calls *calls, uint64_t serial, struct trace_call *call)
{
	const uint32_t place = hash_map_set(calls->pool, &calls->left_by_serial, serial, 0);

	if (!place)
		return false;
	*call = calls->left[place - 1];
	calls->left[place - 1] = calls->left[--calls->left_count];
	if (place <= calls->left_count)
		hash_map_set(calls->pool, &calls->left_by_serial, calls->left[place - 1].serial,
			     place);
	return true;
}

void calls_resume(struct calls *calls, uint64_t serial, uint64_t ns)
{
	struct trace_call call;

	if (take_left(calls, serial, &call)) {
		call.flags |= CALL_RESUMED;
		calls_enter(calls, call, ns);
	}
}

void calls_abandon(struct calls *calls, uint64_t serial)
{
	struct trace_call call;

	if (take_left(calls, serial, &call) && calls->visitor.abandon)
		calls->visitor.abandon(calls->visitor.context, &call);
}

static void count_wait(struct walk_totals *totals, const struct trace_point *point)
{
	waits_add(&totals->waits, waits_of(point));
	totals->unplaced_ns += point->kind == POINT_UNPLACED ? point->value : 0;
	totals->estimated_ns += point->is_estimate ? waits_of(point).preempted_ns : 0;
}

void calls_point(struct calls *calls, const struct trace_point *point)
{
	const struct trace_call *innermost = &calls->stack[calls->depth].call;
	struct trace_point told = *point;

	if (point->kind == POINT_VALUE && (!calls->depth || point->serial != innermost->serial))
		return;
	told.serial = innermost->serial;
	told.function = innermost->function;
	if (calls->depth)
		count_wait(&calls->totals, point);
	note_time(calls, point->ns);
	if (point->kind == POINT_PAUSE) {
		calls->paused_ns += point->value;
		calls->totals.paused_ns += point->value;
	} else if (point->kind == POINT_LATE) {
		calls->totals.late_ticks++;
		calls->totals.longest_late_ns =
			greatest(calls->totals.longest_late_ns, point->value);
	}
	if (calls->visitor.point)
		calls->visitor.point(calls->visitor.context, &told, calls->depth);
}
