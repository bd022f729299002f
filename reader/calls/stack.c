#include "reader/calls/stack.h"

#include "reader/calls/fiber_switch.h"

enum {
	CALLER_SEARCH = 1024, /* positions */
	STACK_ALIGNMENT = 16,
	WHOLE_STACK = 64 << 20,
	MOST_OVERDRAWN = 1 << 23, /* steps beyond the budget, in search of an exit's frame */
};

static bool ends(const struct frame *frame, uint32_t head, uint32_t id_bits)
{
	const uint32_t differing = exit_head(frame->id, frame->position, id_bits) ^ (head | 1);

	return !(differing & (frame->lacks_position ? ~luge_exit_check_mask(id_bits) : ~0U));
}

/* Looks ahead for an exit or a callee of the innermost frame after the call at `position`, which
 * lies above it. If there is one, that call interrupts the frame from another stack; if not, the
 * frame was unwound. `open` is 1 if the
 * call has an exit to come, else 0. */
static bool survives(struct stack *stack, uint32_t position, size_t open)
{
	const struct frame *frame = &stack->frames[stack->depth];
	struct cursor ahead = cursor_fork(&stack->cursor);

	for (int left = LOOK_AHEAD; left && stack->search_budget > 0;
	     left--, stack->search_budget--) {
		const uint32_t *piece = ahead.limit;
		const uint32_t *record = cursor_record(&ahead);

		if (!record)
			break;
		if (ahead.limit != piece)
			stack->search_budget -= LOOK_AHEAD;
		if ((*record & 3) == LUGE_KIND_ENTRY) {
			if (record[2] == frame->position)
				return false;
			if (!open++ && record[2] != position)
				return is_below(record[2], frame->position, NEAR);
		} else if ((*record & 3) != LUGE_KIND_OTHER) {
			if (ends(frame, *record, ahead.id_bits))
				return true;
			if (!open--)
				return false;
		}
		cursor_pass(&ahead);
	}
	return false;
}

/* Whether the thread ends soon, with no exit of any frame that is on the stack now. */
static bool nothing_returns(struct stack *stack, size_t open)
{
	struct cursor ahead = cursor_fork(&stack->cursor);

	for (int left = LOOK_AHEAD;
	     left && ahead.block == ahead.last_block && stack->search_budget > 0;
	     left--, stack->search_budget--) {
		const uint32_t *record = cursor_record(&ahead);

		if (!record)
			return true;
		open += (*record & 3) == LUGE_KIND_ENTRY;
		if ((*record & 3) >= LUGE_KIND_EXIT && !open--)
			return false;
		cursor_pass(&ahead);
	}
	return false;
}

/* Whether a call is in the very place of the frame, and so has the same caller. Among frames of the
 * least size every position is the place of one, which proves nothing. */
static bool replaces(const struct frame *frame, uint32_t position)
{
	return position == frame->position && frame[-1].position - position > STACK_ALIGNMENT;
}

/* Handles a call that is certainly on a stack in use: one just below a segment, or in the place of
 * a frame, where no other stack could be. */
static bool place_on_known_stack(struct stack *stack, uint32_t position, size_t open)
{
	const size_t top = stack_find_segment(stack, position, SIGNAL_FRAME, NEAR);

	if (!top)
		return false;

	const size_t kept = stack_frames_above(stack, top, position);

	if (kept < top && position - stack->frames[kept + 1].position > SIGNAL_FRAME)
		return false;
	/* After pthread_exit, destructors run from untraced frames that reach down among the dead
	 * ones. */
	if (kept < top && stack->has_ended && !replaces(&stack->frames[kept + 1], position) &&
	    nothing_returns(stack, open))
		stack_drop(stack, 0, SAME_STACK);
	else
		stack_drop(stack, kept, kept < top ? SAME_STACK : OTHER_STACK);
	return true;
}

/* Returns whether the call is the first of a fiber. One that is no entry has the id 0. */
static bool place(struct stack *stack, struct luge_fiber_call entry)
{
	const uint32_t position = entry.position;
	const size_t open = entry.id != 0;

	stack_drop_switched(stack);
	if (!position || (!stack->depth && !stack->suspended.count))
		return false;
	if (place_on_known_stack(stack, position, open))
		return fiber_begins(stack, entry);
	if (fiber_follow_call(stack, entry))
		return false;
	if (fiber_begins(stack, entry))
		return true;

	const size_t top = stack_find_segment(stack, position, FAR, FAR);
	const size_t kept = top ? stack_frames_above(stack, top, position) : stack->depth;

	if (kept < stack->depth && !survives(stack, position, open))
		stack_drop(stack, kept, OTHER_STACK);
	return false;
}

void stack_enter(struct stack *stack, uint32_t id, uint32_t position, struct trace_call call)
{
	stack_push(stack, id, position, place(stack, (struct luge_fiber_call){ id, position }));
	calls_enter(&stack->calls, call, stack->now);
}

void stack_place_point(struct stack *stack, uint32_t position)
{
	place(stack, (struct luge_fiber_call){ 0, position });
}

void stack_unwind(struct stack *stack, uint32_t position)
{
	stack_drop_switched(stack);

	/* The frame that catches may be untraced, and lie far above all that are known. */
	const size_t near = stack_find_segment(stack, position, FAR, FAR);
	const size_t top = near ? near : stack_find_segment(stack, position, WHOLE_STACK, 0);

	if (top)
		stack_drop(stack, stack_frames_above(stack, top, position), OTHER_STACK);
}

/* The depth of the frame that the exit ends, or 0. */
static size_t find_frame(struct stack *stack, uint32_t head)
{
	const uint32_t function = id_function(stack->ids, exit_id(stack, head));
	uint32_t unseen = stack->calls.open_counts[function];

	for (size_t depth = stack->depth; depth && unseen; depth--) {
		if (ends(&stack->frames[depth], head, stack->cursor.id_bits)) {
			/* Refunded, since the frames that were passed are dropped. */
			stack->search_budget += (int64_t)(stack->depth - depth);
			return depth;
		}
		if (--stack->search_budget < -MOST_OVERDRAWN && stack->depth - depth > 64)
			break;
		unseen -= call_of(stack, depth)->function == function;
	}
	return 0;
}

bool stack_exit(struct stack *stack, uint32_t head, uint32_t how)
{
	if (!stack->depth || !ends(&stack->frames[stack->depth], head, stack->cursor.id_bits))
		stack_drop_switched(stack);

	const size_t depth = find_frame(stack, head);

	if (depth)
		stack_drop(stack, depth, OTHER_STACK);
	else if (!fiber_follow_exit(stack, head))
		return false;
	stack->depth--;
	calls_leave(&stack->calls, how, stack->now);
	return true;
}

static bool is_outermost(struct stack *stack, uint32_t head)
{
	/* frames[1] outlasts its exit, so this is the latest call that was outermost. */
	const struct frame *outermost = &stack->frames[1];
	const uint32_t id_bits = stack->cursor.id_bits;
	const uint32_t check = head & luge_exit_check_mask(id_bits);

	if (!outermost->base || outermost->lacks_position)
		return !stack->depth;
	if (!stack->depth && luge_exit_check(outermost->position, id_bits) != check)
		return true;
	/* The open frames were unwound if the exit's hash fits a position above them. */
	if (!stack->depth || stack->search_budget < 0)
		return false;
	stack->search_budget -= CALLER_SEARCH;
	for (uint32_t step = 1; step <= CALLER_SEARCH; step++)
		if (luge_exit_check(outermost->position + step * STACK_ALIGNMENT, id_bits) == check)
			return true;
	return false;
}

bool stack_place_unmatched(struct stack *stack, uint32_t head)
{
	const uint32_t id = exit_id(stack, head);

	if (!fiber_is_stray(stack, id) && is_outermost(stack, head))
		return true;
	fiber_follow_stray(stack, id);
	return false;
}
