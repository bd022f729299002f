#include "reader/calls/stack.h"

#include "reader/base/order.h"

enum {
	FAR = 256 << 10,      /* frames further apart than this are taken to be on two stacks */
	SIGNAL_FRAME = 512,   /* the least that lies between a handler and anything else */
	MOST_SEGMENTS = 64,   /* that are searched for a position */
	LOOK_AHEAD = 4096,    /* records */
	CALLER_SEARCH = 1024, /* positions */
	STACK_ALIGNMENT = 16,
	WHOLE_STACK = 64 << 20,
};

/* Whether `lower` lies below `upper`, by `reach` at most. Positions wrap around. */
static bool is_below(uint32_t lower, uint32_t upper, uint32_t reach)
{
	return upper - lower - 1 < reach;
}

static struct trace_call *call_of(const struct stack *stack, size_t depth)
{
	return &stack->calls.stack[stack->calls.depth - (stack->depth - depth)].call;
}

static bool ends(const struct frame *frame, uint32_t head, uint32_t id_bits)
{
	const uint32_t differing = exit_head(frame->id, frame->position, id_bits) ^ (head | 1);

	return !(differing & (frame->lacks_position ? ~luge_exit_check_mask(id_bits) : ~0U));
}

static void push_frame(struct stack *stack, uint32_t id, uint32_t position)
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
	frame.base = stack->depth > 1 && is_below(frame.position, caller->position, FAR)
			     ? caller->base
			     : (uint32_t)stack->depth;
	stack->frames[stack->depth] = frame;
}

void stack_push(struct stack *stack, uint32_t id, uint32_t position, struct trace_call call)
{
	push_frame(stack, id, position);
	calls_enter(&stack->calls, call, stack->now);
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

	if (frame->lacks_position ||
	    (depth > 1 && is_below(frame->position, frame[-1].position, NEAR)))
		return SAME_STACK;
	return depth > 1 && frame->base == depth ? OTHER_STACK : MAYBE_OTHER_STACK;
}

static struct suspended *suspended_of(struct stack *stack)
{
	if (stack->suspended.id_bits != stack->cursor.id_bits) {
		stack->search_budget -= stack->suspended.count;
		if (stack->search_budget < 0)
			suspended_clear(&stack->suspended);
		suspended_set_id_bits(&stack->suspended, stack->cursor.id_bits);
	}
	return &stack->suspended;
}

static void suspend_above(struct stack *stack, size_t kept, enum separation most, uint64_t ns)
{
	const uint32_t yield_id = stack->frames[stack->depth].id;

	while (stack->depth > kept) {
		const size_t start = stack_start(stack, kept, yield_id);
		const enum separation separation = (enum separation)least(
			separation_at(stack, start), start == kept + 1 ? most : OTHER_STACK);

		for (uint32_t inner = 0; stack->depth >= start; stack->depth--) {
			const struct frame *frame = &stack->frames[stack->depth];
			const uint64_t serial = call_of(stack, stack->depth)->serial;

			calls_leave(&stack->calls, CALL_LEFT, ns);
			if (frame->lacks_position) {
				calls_abandon(&stack->calls, serial);
				continue;
			}
			inner = suspended_add(suspended_of(stack),
					      (struct suspended_frame){ .serial = serial,
									.position = frame->position,
									.id = frame->id,
									.inner = inner,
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

/* Control has gone to another stack. If the innermost function is one that coroutines wait in, then
 * its own stack is waiting too, and is no caller of what runs now. */
static void drop_yielded(struct stack *stack)
{
	const uint32_t id = stack->frames[stack->depth].id;

	if (stack->depth && hash_map_get(&stack->yield_ids, id))
		stack_drop(stack, stack_start(stack, 0, id) - 1, OTHER_STACK);
}

/* Puts a suspended frame back on the stack, under its suspended callers. */
static void resume(struct stack *stack, uint32_t slot)
{
	struct suspended *suspended = &stack->suspended;
	uint32_t next = slot;

	while (suspended->slots[next].outer)
		next = suspended->slots[next].outer;
	for (uint32_t done = 0; done != slot;) {
		const struct suspended_frame frame = suspended->slots[next];

		suspended_remove(suspended, next);
		push_frame(stack, frame.id, frame.position);
		calls_resume(&stack->calls, frame.serial, stack->now);
		done = next;
		next = frame.inner;
	}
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

/* The depth of the innermost frame of the segment that holds the position, given some slack above
 * and below it; 0 if none does. */
static size_t find_segment(const struct stack *stack, uint32_t position, uint32_t above,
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

/* How many frames stay if the segment that ends at `top` is unwound to the position. */
static size_t frames_above(const struct stack *stack, size_t top, uint32_t position)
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
	const size_t top = find_segment(stack, position, SIGNAL_FRAME, NEAR);

	if (!top)
		return false;

	const size_t kept = frames_above(stack, top, position);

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

/* Frames that were unwound below a large frame look much like a coroutine. They are taken for one
 * only in a thread that has coroutines, and if the innermost frame cannot be the caller. */
static uint32_t find_suspended_caller(const struct stack *stack, uint32_t position)
{
	const uint32_t slot = suspended_find_caller(&stack->suspended, position);

	if (!slot || stack->suspended.slots[slot].separation == OTHER_STACK)
		return slot;
	return stack->yield_ids.count && !find_segment(stack, position, FAR, FAR) ? slot : 0;
}

static void place(struct stack *stack, uint32_t position, size_t open)
{
	stack_drop_switched(stack);
	if (!position || (!stack->depth && !stack->suspended.count) ||
	    place_on_known_stack(stack, position, open))
		return;
	if (find_suspended_caller(stack, position)) {
		drop_yielded(stack);

		/* Suspending those frames can have evicted it. */
		const uint32_t slot = find_suspended_caller(stack, position);

		if (slot)
			resume(stack, slot);
		return;
	}

	const size_t top = find_segment(stack, position, FAR, FAR);
	const size_t kept = top ? frames_above(stack, top, position) : stack->depth;

	if (kept == stack->depth || hash_map_get(&stack->yield_ids, stack->frames[stack->depth].id))
		drop_yielded(stack);
	else if (!survives(stack, position, open))
		stack_drop(stack, kept, OTHER_STACK);
}

void stack_place(struct stack *stack, uint32_t position)
{
	place(stack, position, 1);
}

void stack_place_point(struct stack *stack, uint32_t position)
{
	place(stack, position, 0);
}

void stack_unwind(struct stack *stack, uint32_t position)
{
	stack_drop_switched(stack);

	/* The frame that catches may be untraced, and lie far above all that are known. */
	const size_t near = find_segment(stack, position, FAR, FAR);
	const size_t top = near ? near : find_segment(stack, position, WHOLE_STACK, 0);

	if (top)
		stack_drop(stack, frames_above(stack, top, position), OTHER_STACK);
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
		if (--stack->search_budget < -(int64_t)MOST_SUSPENDED * 64 &&
		    stack->depth - depth > 64)
			break;
		unseen -= call_of(stack, depth)->function == function;
	}
	return 0;
}

static bool resume_for_exit(struct stack *stack, uint32_t head)
{
	uint32_t slot = suspended_find_exit(suspended_of(stack), head);

	if (!slot)
		return false;

	const struct suspended_frame *frame = &stack->suspended.slots[slot];

	if (frame->separation != SAME_STACK) {
		const uint64_t serial = frame->serial;

		if (!frame->inner)
			hash_map_set(stack->calls.pool, &stack->yield_ids, frame->id, 1);
		drop_yielded(stack);
		/* Suspending those frames can have evicted it. */
		if (!calls_can_resume(&stack->calls, serial))
			return false;
	}
	resume(stack, slot);
	return true;
}

bool stack_exit(struct stack *stack, uint32_t head, uint32_t how)
{
	if (!stack->depth || !ends(&stack->frames[stack->depth], head, stack->cursor.id_bits))
		stack_drop_switched(stack);

	const size_t depth = find_frame(stack, head);

	if (depth)
		stack_drop(stack, depth, OTHER_STACK);
	else if (!resume_for_exit(stack, head))
		return false;
	stack->depth--;
	calls_leave(&stack->calls, how, stack->now);
	return true;
}

bool stack_exit_is_outermost(struct stack *stack, uint32_t head)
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
