#include "reader/calls/fiber_switch.h"

#include "reader/base/order.h"

enum {
	MOST_HIDDEN = 64,     /* frames that are searched for a fiber's root */
	MOST_LOOKALIKES = 64, /* suspended frames with the same exit that are compared */
};

static void learn(const struct stack *stack, uint32_t id, enum fiber_role role)
{
	if (id)
		fibers_learn_role(stack->lasting, stack->fibers, id, role);
}

static void learn_root(const struct stack *stack, struct luge_fiber_call root)
{
	learn(stack, root.id, FIBER_ROOT);
	if (!stack->fibers->is_settled)
		luge_fiber_spacing_note(&stack->fibers->spacing, root);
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

/* A fiber whose stack is a local array can begin so near its scheduler that it passed for a callee.
 */
static void find_hidden_root(struct stack *stack)
{
	struct frame *frames = stack->frames;
	size_t root = stack->depth;

	if (root < 2 || is_on_fiber(stack) || !has_role(stack, frames[root].id, FIBER_SWITCH))
		return;
	while (!has_role(stack, frames[root].id, FIBER_ROOT) ||
	       !has_role(stack, frames[root - 1].id, FIBER_SWITCH)) {
		if (root <= 2 || stack->depth - root >= MOST_HIDDEN)
			return;
		root--;
	}
	for (size_t depth = root; depth <= stack->depth; depth++)
		frames[depth].base = (uint32_t)root;
}

/* Control has gone to another stack, so a fiber that was running waits now. */
static void leave_fiber(struct stack *stack)
{
	find_hidden_root(stack);
	while (stack->fibers->exist && is_on_fiber(stack))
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
		stack_push(stack, frame.id, frame.position, is_fiber && !done);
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
		if (!frame.host_id ||
		    (frame.host_id == frame.id && frame.root.id == stack->frames[1].id))
			learn(stack, frame.root.id, FIBER_OUTERMOST);
		leave_fiber(stack);
		if (!calls_can_resume(&stack->calls, frame.serial))
			return false;
	}
	put_back(stack, slot, is_fiber);
	return true;
}

/* Frames that were unwound below a large frame look much like a fiber. They are taken for one only
 * in a thread that has fibers, and if the innermost frame cannot be the caller. */
static bool is_waiting_fiber(const struct stack *stack, const struct suspended_frame *frame)
{
	return frame->separation == OTHER_STACK ||
	       (stack->fibers->exist && !stack_find_segment(stack, frame->position, FAR, FAR));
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

	return is_waiting_fiber(stack, frame) && !luge_is_off_stack(spacing, frame->root.position,
								    frame->position, entry.position)
		       ? slot
		       : 0;
}

/* A function that calls itself from so far has a huge frame. */
static bool is_far_from_own_stack(const struct stack *stack)
{
	const struct frame *root = root_frame(stack);

	return root > &stack->frames[1] && root[-1].id != root->id &&
	       luge_is_out_of_reach(root[-1].position, root->position);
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
		(is_far && root->position - entry.position >= LUGE_USUAL_STACK &&
		 luge_is_pages_apart(root->position - entry.position) &&
		 luge_is_off_stack(stack->fibers->spacing, root->position, top->position,
				   entry.position)));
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

bool fiber_begins(const struct stack *stack, struct luge_fiber_call entry)
{
	const struct frame *top = &stack->frames[stack->depth];

	return has_role(stack, entry.id, FIBER_ROOT) && has_role(stack, top->id, FIBER_SWITCH) &&
	       !is_below(entry.position, top->position, NEAR) && !is_on_fiber(stack);
}

bool fiber_follow_call(struct stack *stack, struct luge_fiber_call entry)
{
	stack_check_revived(stack);

	const uint32_t slot = find_waiting_caller(stack, entry);

	if (slot) {
		if (resume(stack, slot) && !stack->fibers->exist) {
			stack->revived.depth = stack->depth;
			stack->revived.serial = call_of(stack, stack->depth)->serial;
		}
		return true;
	}
	if (!stack->fibers->exist)
		return false;
	if (has_role(stack, entry.id, FIBER_ROOT))
		find_hidden_root(stack);
	if (starts_sibling(stack, entry)) {
		learn_stop(stack);
		learn_root(stack, entry);
		leave_fiber(stack);
	} else if (is_on_fiber(stack) && leaves_fiber(stack, entry)) {
		leave_fiber(stack);
	}
	return false;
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

bool fiber_follow_exit(struct stack *stack, uint32_t head)
{
	const uint32_t latest = suspended_find_exit(stack_suspended(stack), head);

	if (!latest)
		return false;

	const uint32_t slot = choose_lookalike(stack, latest);

	if (stack->suspended.slots[slot].separation != SAME_STACK)
		fibers_learn_existence(stack->fibers);
	return resume(stack, slot);
}

bool fiber_is_stray(struct stack *stack, uint32_t id)
{
	if (hash_map_set(stack->calls.pool, &stack->stray_ids, id, 1))
		learn(stack, id, FIBER_STRAY);
	return has_role(stack, id, FIBER_STRAY);
}

/* Recursion that was under way as the events began has such exits too, but no call is open then. */
void fiber_follow_stray(struct stack *stack, uint32_t id)
{
	if (stack->depth && hash_map_get(&stack->fibers->roles, id) & FIBER_STRAY)
		fibers_learn_existence(stack->fibers);
	if (stack->frames[stack->depth].id == id && has_role(stack, id, FIBER_STRAY) &&
	    (root_frame(stack) == &stack->frames[1] || is_far_from_own_stack(stack)))
		learn_stop(stack);
	if (has_role(stack, stack->frames[stack->depth].id, FIBER_SWITCH))
		leave_fiber(stack);
}
