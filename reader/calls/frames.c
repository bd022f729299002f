#include "reader/calls/frames.h"

#include "reader/base/order.h"

enum { MOST_SEGMENTS = 64 }; /* that are searched for a position */

void stack_push(struct stack *stack, uint32_t id, uint32_t position, bool is_root)
{
	if (stack->depth + 2 > stack->capacity)
		stack->frames = pool_reserve(stack->calls.pool, stack->frames, &stack->capacity,
					     stack->depth + 2, sizeof *stack->frames);

	const struct frame *caller = &stack->frames[stack->depth++];
	struct frame frame = {
		.position = position ? position : caller->position - 1,
		.id = id,
		.is_switched = id < stack->ids->count && stack->ids->functions[id] & ID_SWITCHED,
		.lacks_position = !position,
	};

	frame.reach = frame.is_switched ? 0 : NEAR;
	frame.base = stack->depth > 1 && !is_root && is_below(frame.position, caller->position, FAR)
			     ? caller->base
			     : (uint32_t)stack->depth;
	stack->frames[stack->depth] = frame;
}

/* Whether the frame is the outermost on its stack. Small stacks can lie as close together as large
 * frames do, but coroutines mostly stop in one function: `yield_id`, where the last one did. */
static bool starts_stack(const struct stack *stack, size_t depth, uint32_t yield_id)
{
	const struct frame *frame = &stack->frames[depth];

	return frame->base == depth ||
	       (frame[-1].id == yield_id && !is_below(frame->position, frame[-1].position, NEAR));
}

/* The depth at which the innermost stack starts, looking no further out than `kept`. */
static size_t stack_start(const struct stack *stack, size_t kept, uint32_t yield_id)
{
	size_t depth = stack->depth;

	while (depth > kept + 1 && !starts_stack(stack, depth, yield_id))
		depth--;
	return depth;
}

static enum separation separation_at(const struct stack *stack, size_t depth)
{
	const struct frame *frame = &stack->frames[depth];

	if (frame->lacks_position)
		return SAME_STACK;
	if (depth > 1 ? frame->base == depth : has_role(stack, frame->id, FIBER_OUTERMOST))
		return OTHER_STACK;
	return depth > 1 && is_below(frame->position, frame[-1].position, NEAR) ? SAME_STACK
										: MAYBE_OTHER_STACK;
}

struct suspended *stack_suspended(struct stack *stack)
{
	if (stack->suspended.id_bits != stack->cursor.id_bits) {
		stack->search_budget -= stack->suspended.count;
		if (stack->search_budget < 0)
			suspended_clear(&stack->suspended);
		suspended_set_id_bits(&stack->suspended, stack->cursor.id_bits);
	}
	return &stack->suspended;
}

void stack_check_revived(struct stack *stack)
{
	const size_t depth = stack->revived.depth;

	if (depth &&
	    (depth > stack->depth || call_of(stack, depth)->serial != stack->revived.serial)) {
		fibers_learn_existence(stack->fibers);
		stack->revived.depth = 0;
	}
}

static void suspend_above(struct stack *stack, size_t kept, enum separation most, uint64_t ns)
{
	const uint32_t yield_id = stack->frames[stack->depth].id;

	stack_check_revived(stack);
	if (stack->revived.depth > kept)
		stack->revived.depth = 0;
	while (stack->depth > kept) {
		const size_t start = stack_start(stack, kept, yield_id);
		const enum separation separation = (enum separation)least(
			separation_at(stack, start), start == kept + 1 ? most : OTHER_STACK);
		const struct luge_fiber_call root = fiber_call(&stack->frames[start]);
		const uint32_t host_id = stack->frames[start - 1].id;

		for (uint32_t inner = 0; stack->depth >= start; stack->depth--) {
			const struct frame *frame = &stack->frames[stack->depth];
			const uint64_t serial = call_of(stack, stack->depth)->serial;

			calls_leave(&stack->calls, CALL_LEFT, ns);
			if (frame->lacks_position) {
				calls_abandon(&stack->calls, serial);
				continue;
			}
			inner = suspended_add(stack_suspended(stack),
					      (struct suspended_frame){ .serial = serial,
									.position = frame->position,
									.id = frame->id,
									.inner = inner,
									.root = root,
									.host_id = host_id,
									.separation = separation });
		}
	}
}

void stack_drop(struct stack *stack, size_t kept, enum separation most)
{
	suspend_above(stack, kept, most, stack->now);
}

void stack_drop_switched(struct stack *stack)
{
	while (stack->frames[stack->depth].is_switched) {
		const struct function_switch *change =
			last_switch(stack->process, stack->frames[stack->depth].id, stack->now);

		if (!change ||
		    (change->state != LUGE_SWITCH_THROTTLED &&
		     change->state != LUGE_SWITCH_UNPATCHED) ||
		    call_of(stack, stack->depth)->start_ns > change->ns + SWITCH_SLACK_NS)
			return;
		stack->before = greatest(stack->before, change->ns);
		suspend_above(stack, stack->depth - 1, SAME_STACK, stack->before);
	}
}

size_t stack_find_segment(const struct stack *stack, uint32_t position, uint32_t above,
			  uint32_t below)
{
	size_t top = stack->depth;

	for (int left = MOST_SEGMENTS; top && left; left--) {
		const struct frame *frame = &stack->frames[top];
		const uint32_t lowest = frame->position - below;

		if (position - lowest <= stack->frames[frame->base].position + above - lowest)
			return top;
		top = frame->base - 1;
	}
	return 0;
}

size_t stack_frames_above(const struct stack *stack, size_t top, uint32_t position)
{
	size_t kept = stack->frames[top].base - 1;

	while (kept < top) {
		const size_t middle = top - (top - kept) / 2;

		if ((int32_t)(stack->frames[middle].position - position) > 0)
			kept = middle;
		else
			top = middle - 1;
	}
	return kept;
}
