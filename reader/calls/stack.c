#include "reader/calls/stack.h"

#include "reader/base/order.h"

enum {
	FAR = 256 << 10,      /* frames further apart than this are taken to be on two stacks */
	SIGNAL_FRAME = 512,   /* the least that lies between a handler and anything else */
	MOST_SEGMENTS = 64,   /* that are searched for a position */
	LOOK_AHEAD = 4096,    /* records */
	MOST_HIDDEN = 64,     /* frames that are searched for a fiber's root */
	CALLER_SEARCH = 1024, /* positions */
	STACK_ALIGNMENT = 16,
	WHOLE_STACK = 64 << 20,
	MOST_OVERDRAWN = 1 << 23, /* steps beyond the budget, in search of an exit's frame */
	MOST_LOOKALIKES = 64,     /* suspended frames with the same exit that are compared */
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

static struct luge_fiber_call fiber_call(const struct frame *frame)
{
	return (struct luge_fiber_call){ frame->id, frame->position };
}

static bool has_role(const struct stack *stack, uint32_t id, enum fiber_role role)
{
	return fibers_give_role(stack->fibers, id, role);
}

static void learn(const struct stack *stack, uint32_t id, enum fiber_role role)
{
	if (id)
		fibers_learn_role(stack->lasting, stack->fibers, id, role);
}

static void learn_root(const struct stack *stack, struct luge_fiber_call root)
{
	learn(stack, root.id, FIBER_ROOT);
	if (!stack->fibers->is_settled)
		luge_fiber_spacing_note(&stack->fibers->spacing, root.position);
}

static void push_frame(struct stack *stack, uint32_t id, uint32_t position, bool is_root)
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

	if (frame->lacks_position ||
	    (depth > 1 && is_below(frame->position, frame[-1].position, NEAR)))
		return SAME_STACK;
	return (depth > 1 ? frame->base == depth : has_role(stack, frame->id, FIBER_OUTERMOST))
		       ? OTHER_STACK
		       : MAYBE_OTHER_STACK;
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
			inner = suspended_add(suspended_of(stack),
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

/* The outermost frame of the innermost segment. */
static const struct frame *root_frame(const struct stack *stack)
{
	return &stack->frames[stack->frames[stack->depth].base];
}

static bool is_on_fiber(const struct stack *stack)
{
	return stack->depth && (stack->frames[stack->depth].base > 1 ||
				has_role(stack, stack->frames[1].id, FIBER_OUTERMOST));
}

/* A fiber whose stack is a local array can begin so near its scheduler that it passed for a callee. */
static void find_hidden_root(struct stack *stack)
{
	struct frame *frames = stack->frames;
	size_t root = stack->depth;

	if (is_on_fiber(stack) || !has_role(stack, frames[root].id, FIBER_SWITCH))
		return;
	while (!has_role(stack, frames[root].id, FIBER_ROOT) ||
	       !has_role(stack, frames[root - 1].id, FIBER_SWITCH))
		if (--root < 2 || stack->depth - root > MOST_HIDDEN)
			return;
	for (size_t depth = root; depth <= stack->depth; depth++)
		frames[depth].base = (uint32_t)root;
}

/* Control has gone to another stack, so a fiber that was running waits now. */
static void leave_fiber(struct stack *stack)
{
	find_hidden_root(stack);
	while (is_on_fiber(stack))
		stack_drop(stack, stack->frames[stack->depth].base - 1, OTHER_STACK);
}

/* Puts a suspended frame back on the stack, under its suspended callers. */
static void put_back(struct stack *stack, uint32_t slot, bool is_fiber)
{
	struct suspended *suspended = &stack->suspended;
	uint32_t next = slot;

	while (suspended->slots[next].outer)
		next = suspended->slots[next].outer;
	for (uint32_t done = 0; done != slot;) {
		const struct suspended_frame frame = suspended->slots[next];

		suspended_remove(suspended, next);
		push_frame(stack, frame.id, frame.position, is_fiber && !done);
		calls_resume(&stack->calls, frame.serial, stack->now);
		done = next;
		next = frame.inner;
	}
}

/* Switches to the suspended frame. Returns false if making room for others has evicted it. */
static bool resume(struct stack *stack, uint32_t slot)
{
	const struct suspended_frame frame = stack->suspended.slots[slot];
	const bool is_fiber = frame.separation != SAME_STACK;

	if (is_fiber) {
		if (!frame.inner)
			learn(stack, frame.id, FIBER_SWITCH);
		learn(stack, frame.host_id, FIBER_SWITCH);
		learn_root(stack, frame.root);
		/* The first of several fibers that are alike passes for the thread's own stack. */
		if (!frame.host_id || (frame.host_id == frame.id && frame.root.id == stack->frames[1].id))
			learn(stack, frame.root.id, FIBER_OUTERMOST);
		leave_fiber(stack);
		if (!calls_can_resume(&stack->calls, frame.serial))
			return false;
	}
	put_back(stack, slot, is_fiber);
	return true;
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

/* Frames that were unwound below a large frame look much like a fiber. They are taken for one only in
 * a thread that has fibers, and if the innermost frame cannot be the caller. */
static bool is_waiting_fiber(const struct stack *stack, const struct suspended_frame *frame)
{
	return frame->separation == OTHER_STACK ||
	       (stack->fibers->exist && !find_segment(stack, frame->position, FAR, FAR));
}

/* The waiting frame that has made the call, or 0. One with a large frame counts only if the call is
 * on its stack, and is no nearer to the innermost frame. */
static uint32_t find_waiting_caller(struct stack *stack, struct luge_fiber_call entry)
{
	const struct luge_fiber_spacing spacing = stack->fibers->spacing;
	const uint32_t to_top =
		stack->depth ? stack->frames[stack->depth].position - entry.position : UINT32_MAX;
	const bool looks_far = stack->fibers->exist && stack->search_budget > 0 &&
			       !has_role(stack, entry.id, FIBER_ROOT);
	const uint32_t reach =
		looks_far ? (uint32_t)least(to_top, LUGE_LARGEST_WAITING_FRAME) : CALLER_STEP;
	const uint32_t slot = suspended_find_caller(&stack->suspended, entry.position, reach);

	stack->search_budget -= reach / CALLER_STEP / 4;
	if (!slot)
		return 0;

	const struct suspended_frame *frame = &stack->suspended.slots[slot];

	return is_waiting_fiber(stack, frame) &&
			       !luge_is_off_stack(spacing, frame->root.position, frame->position,
						  entry.position)
		       ? slot
		       : 0;
}

static bool is_far_from_own_stack(const struct stack *stack)
{
	const struct frame *root = root_frame(stack);

	return root > &stack->frames[1] && luge_is_out_of_reach(root[-1].position, root->position);
}

/* Notes that the innermost segment is a fiber, and has stopped. */
static void learn_stop(const struct stack *stack)
{
	const struct frame *root = root_frame(stack);

	learn(stack, stack->frames[stack->depth].id, FIBER_SWITCH);
	learn(stack, root[-1].id, FIBER_SWITCH);
	learn_root(stack, fiber_call(root));
	if (root == &stack->frames[1])
		learn(stack, root->id, FIBER_OUTERMOST);
}

/* Fibers that never go on in this thread show only by being alike, or by where their stacks lie. */
static bool starts_sibling(const struct stack *stack, struct luge_fiber_call entry)
{
	const struct frame *root = root_frame(stack);
	const struct frame *top = &stack->frames[stack->depth];
	const bool is_far = is_far_from_own_stack(stack);

	return stack->depth && entry.id &&
	       (luge_is_sibling_fiber(fiber_call(root), fiber_call(top), entry, is_far) ||
		(is_far && root->position - entry.position > root->position - top->position &&
		 luge_is_pages_apart(root->position - entry.position)));
}

/* Whether a call that is near no frame shows that the running fiber has stopped. */
static bool leaves_fiber(const struct stack *stack, struct luge_fiber_call entry)
{
	const struct frame *top = &stack->frames[stack->depth];
	const uint32_t root = root_frame(stack)->position;
	const bool is_root = has_role(stack, entry.id, FIBER_ROOT) &&
			     root - entry.position > root - top->position;

	if (!has_role(stack, top->id, FIBER_SWITCH))
		return is_root && luge_is_out_of_reach(top->position, entry.position);
	return luge_is_off_stack(stack->fibers->spacing, root, top->position, entry.position) ||
	       (is_root && !stack->fibers->spacing.least);
}

/* Whether a call that is made while no fiber runs begins one. */
static bool starts_fiber(const struct stack *stack, struct luge_fiber_call entry)
{
	const struct frame *top = &stack->frames[stack->depth];

	return has_role(stack, entry.id, FIBER_ROOT) && has_role(stack, top->id, FIBER_SWITCH) &&
	       !is_below(entry.position, top->position, NEAR) && !is_on_fiber(stack);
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
		return starts_fiber(stack, entry);

	const uint32_t slot = find_waiting_caller(stack, entry);

	if (slot) {
		resume(stack, slot);
		return false;
	}
	if (has_role(stack, entry.id, FIBER_ROOT))
		find_hidden_root(stack);
	if (starts_sibling(stack, entry)) {
		learn_stop(stack);
		learn_root(stack, entry);
		leave_fiber(stack);
	} else if (is_on_fiber(stack) && leaves_fiber(stack, entry)) {
		leave_fiber(stack);
	}
	if (starts_fiber(stack, entry))
		return true;

	const size_t top = find_segment(stack, position, FAR, FAR);
	const size_t kept = top ? frames_above(stack, top, position) : stack->depth;

	if (kept < stack->depth && !survives(stack, position, open))
		stack_drop(stack, kept, OTHER_STACK);
	return false;
}

void stack_enter(struct stack *stack, uint32_t id, uint32_t position, struct trace_call call)
{
	push_frame(stack, id, position, place(stack, (struct luge_fiber_call){ id, position }));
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
		if (--stack->search_budget < -MOST_OVERDRAWN &&
		    stack->depth - depth > 64)
			break;
		unseen -= call_of(stack, depth)->function == function;
	}
	return 0;
}

/* Whether the record is what would follow the exit of the suspended frame. */
static bool may_follow(const struct stack *stack, uint32_t slot, const uint32_t *record)
{
	const struct suspended_frame *frame = &stack->suspended.slots[slot];
	const struct suspended_frame *outer = &stack->suspended.slots[frame->outer];

	if ((*record & 3) == LUGE_KIND_ENTRY)
		return record[2] - frame->position + SIGNAL_FRAME <= 2 * SIGNAL_FRAME;
	return frame->outer &&
	       exit_head(outer->id, outer->position, stack->cursor.id_bits) == (*record | 1);
}

/* An exit has only a hash of its position, which among many fibers can fit several. The next event
 * tells them apart. */
static uint32_t choose_lookalike(struct stack *stack, uint32_t latest)
{
	const struct suspended_frame *slots = stack->suspended.slots;

	if (!slots[latest].by_exit.older || slots[latest].separation == SAME_STACK ||
	    stack->search_budget < 0)
		return latest;

	struct cursor ahead = cursor_fork(&stack->cursor);
	const uint32_t *record = cursor_record(&ahead);
	int left = MOST_LOOKALIKES;

	for (; record && !(*record & 3) && left; left--, record = cursor_record(&ahead))
		cursor_pass(&ahead);
	if (ahead.limit != stack->cursor.limit)
		stack->search_budget -= LOOK_AHEAD;
	for (uint32_t slot = latest; record && slot && left; left--) {
		if (may_follow(stack, slot, record))
			return slot;
		slot = slots[slot].by_exit.older;
	}
	return latest;
}

static bool resume_for_exit(struct stack *stack, uint32_t head)
{
	const uint32_t latest = suspended_find_exit(suspended_of(stack), head);

	return latest && resume(stack, choose_lookalike(stack, latest));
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

/* A fiber that began in another thread, or before a gap, has exits with no entry. They differ from
 * those of the thread's own stack in that they come again and again, and amid other calls. */
bool stack_place_unmatched(struct stack *stack, uint32_t head)
{
	const uint32_t id = exit_id(stack, head);
	const bool is_again = hash_map_set(stack->calls.pool, &stack->stray_ids, id, 1);

	if (is_again)
		learn(stack, id, FIBER_STRAY);
	if (!has_role(stack, id, FIBER_STRAY) && is_outermost(stack, head))
		return true;
	if (is_again && stack->depth && !stack->fibers->is_settled)
		stack->fibers->exist = true;
	if (stack->frames[stack->depth].id == id && has_role(stack, id, FIBER_STRAY) &&
	    (root_frame(stack) == &stack->frames[1] || is_far_from_own_stack(stack)))
		learn_stop(stack);
	if (has_role(stack, stack->frames[stack->depth].id, FIBER_SWITCH))
		leave_fiber(stack);
	return false;
}
