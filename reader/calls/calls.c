#include "reader/calls/calls.h"

void calls_start(struct calls *calls, struct pool *pool, const struct trace_visitor *visitor,
		 uint32_t *open_counts)
{
	*calls = (struct calls){ .pool = pool, .visitor = *visitor };
	calls->open_counts = open_counts;
	calls->stack = pool_reserve(calls->pool, NULL, &calls->capacity, 1, sizeof *calls->stack);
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

/* Keeps what a later slice needs of a call that is left. */
static void remember(struct calls *calls, const struct trace_call *call)
{
	calls->left = pool_reserve(calls->pool, calls->left, &calls->left_capacity,
				   calls->left_count + 1, sizeof *calls->left);
	calls->left[calls->left_count++] = (struct trace_call){
		.function = call->function,
		.flags = call->flags & (CALL_NO_ENTRY | CALL_TRUE_START | CALL_HAS_ARGUMENT),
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

void calls_point(struct calls *calls, const struct trace_point *point)
{
	note_time(calls, point->ns);
	if (point->kind == POINT_PAUSE)
		calls->paused_ns += point->value;
	if (calls->visitor.point)
		calls->visitor.point(calls->visitor.context, point, calls->depth);
}
