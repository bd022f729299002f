#include "cli/view/sweep.h"

#include "reader/base/order.h"

/* `how` is the kind of the point that the time belongs to, or this for none. */
#define RUNNING POINT_MARK

static inline void charge(struct sweep *sweep, uint64_t until_ns, size_t depth, enum point_kind how)
{
	const uint64_t ns = until_ns - least(sweep->now_ns, until_ns);

	sweep->now_ns += ns;
	if (!depth || !ns || how == POINT_PAUSE)
		return;

	struct path_sums *path = sums_path(sweep->sums, tree_current(sweep->paths, depth));

	path->self_ns += ns;
	if (how != RUNNING)
		waits_add(&path->waits,
			  waits_of(&(struct trace_point){ .kind = how, .value = ns }));
}

/* Gives the time up to `ns` to the innermost of `depth` calls. Returns whether `ns` is in a period.
 */
static inline bool spend(struct sweep *sweep, uint64_t ns, size_t depth, enum point_kind how)
{
	while (ns >= sweep->until_ns) {
		charge(sweep, sweep->until_ns, depth, how);
		if (!sweep->next_period || sweep->until_ns == UINT64_MAX)
			return false;
		sweep->next_period(sweep);
	}
	charge(sweep, ns, depth, how);
	return true;
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct sweep *sweep = context;

	if (!spend(sweep, call->start_ns, depth, RUNNING))
		return;
	tree_enter(sweep->paths, call, depth);
	sums_path(sweep->sums, tree_current(sweep->paths, depth + 1))->calls +=
		call_is_counted(call);
}

static void stand_alone(struct sweep *sweep, struct timed_call *slice)
{
	if (slice->flags & CALL_LEFT)
		slice->flags ^= CALL_LEFT | CALL_OPEN;
	if (slice->flags & CALL_RESUMED) {
		slice->flags = (slice->flags & ~(uint32_t)CALL_TRUE_START) | CALL_NO_ENTRY;
		slice->earlier_ns = 0;
		sweep->has_resumed = true;
	}
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct sweep *sweep = context;
	struct timed_call timed = { { call->start_ns, call->end_ns, sweep->thread,
				      (uint32_t)depth },
				    call->duration_ns,
				    call->earlier_ns,
				    call->function,
				    call->flags };

	if (!spend(sweep, call->end_ns, depth + 1, RUNNING))
		return;
	if (call->flags & (CALL_LEFT | CALL_RESUMED) && !sweep->joins_slices)
		stand_alone(sweep, &timed);
	/* A walk that begins with the period gives that as the start of all earlier calls. */
	if (call->start_ns >= sweep->since_ns + (sweep->since_ns && call->flags & CALL_NO_ENTRY))
		sums_add_call(sweep->sums, &timed);
	else if (sweep->crossing)
		sweep->crossing(sweep, &timed);
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct sweep *sweep = context;

	if (point->kind != POINT_PAUSE && !point_is_wait(point))
		return;
	if (point->kind == POINT_PAUSE && sweep->pause)
		sweep->pause(sweep, point);
	if (spend(sweep, point->ns, depth, RUNNING))
		spend(sweep, point->ns + point->value, depth, point->kind);
}

static void on_abandon(void *context, const struct trace_call *call)
{
	const struct sweep *sweep = context;

	if (sweep->joins_slices)
		sums_add_length(sweep->sums, &(struct timed_call){ .earlier_ns = call->earlier_ns,
								   .function = call->function,
								   .flags = call->flags });
}

void sweep_thread(struct sweep *sweep, struct input *input, size_t thread)
{
	sweep->thread = (uint32_t)thread;
	sweep->now_ns = 0;
	input_walk(input, thread,
		   &(struct trace_visitor){ .context = sweep,
					    .enter = on_enter,
					    .leave = on_leave,
					    .point = on_point,
					    .abandon = on_abandon });
}
