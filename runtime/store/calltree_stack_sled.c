#include "runtime/store/calltree_stack.h"

#include "runtime/base/position.h"
#include "runtime/base/signal_queue.h"

#include <stdatomic.h>

static struct luge_fiber_call call_at(const struct luge_calltree *tree, uint32_t index)
{
	return (struct luge_fiber_call){ tree->calls[index].id, tree->calls[index].position };
}

/* With no call open it is blank. */
static struct luge_fiber_call top_call(const struct luge_calltree *tree)
{
	const struct luge_open_call *top = tree->calls + tree->depth - 1;

	return (struct luge_fiber_call){ top->id, top->position };
}

static bool is_near(uint32_t caller, uint32_t position)
{
	return caller - position - 1 < LUGE_NEAR_CALLEE;
}

static bool is_near_its_caller(const struct luge_calltree *tree, uint32_t index)
{
	return !index || is_near(tree->calls[index - 1].position, tree->calls[index].position);
}

static bool is_listed(const uint32_t *ids, uint32_t id)
{
	return id && ids[id % LUGE_FIBER_IDS] == id;
}

static void list(uint32_t *ids, uint32_t id)
{
	ids[id % LUGE_FIBER_IDS] = id;
}

static void learn_root(struct luge_fiber_state *fibers, struct luge_fiber_call root)
{
	list(fibers->root_ids, root.id);
	luge_fiber_spacing_note(&fibers->spacing, root);
}

/* The usual exit does not take the mark away, so it holds only while its call is there. */
static bool is_marked(const struct luge_calltree *tree)
{
	const struct luge_fiber_state *fibers = &tree->fibers;

	return fibers->base < tree->depth && tree->calls[fibers->base].id == fibers->root.id &&
	       tree->calls[fibers->base].position == fibers->root.position;
}

static void mark(struct luge_calltree *tree, struct luge_fiber_call root, bool is_certain)
{
	tree->fibers.base = tree->depth;
	tree->fibers.root = root;
	tree->fibers.is_certain = is_certain;
}

/* The index of the call that is, or may be, the running fiber's root. */
static uint32_t base_of(const struct luge_calltree *tree)
{
	return is_marked(tree) ? tree->fibers.base : 0;
}

static bool is_on_fiber(const struct luge_calltree *tree)
{
	return (is_marked(tree) && tree->fibers.is_certain) ||
	       (tree->depth && is_listed(tree->fibers.root_ids, tree->calls[base_of(tree)].id));
}

/* Takes the calls from `base` on off the stack. Without room they stay unfinished. */
static void suspend(struct luge_calltree *tree, uint32_t base, bool is_certain)
{
	const uint32_t depth = tree->depth - base;

	for (uint32_t room = 0; !luge_waiting_has_room(&tree->waiting, depth);) {
		room = tree->waiting.room;
		tree->grow(tree, LUGE_CALLTREE_MORE_WAITING);
		if (tree->waiting.room == room)
			break;
	}
	tree->depth = base;
	if (depth && luge_waiting_has_room(&tree->waiting, depth))
		luge_waiting_add(&tree->waiting, tree->calls + base, depth, tree->last_ticks,
				 is_certain);
}

static void leave_fiber(struct luge_calltree *tree)
{
	if (is_on_fiber(tree))
		suspend(tree, base_of(tree), true);
}

/* Keeps the outermost `kept` calls. The others were unwound, unless there is room for the edge of a
 * stack ahead of them. Several fibers may then have been taken for one another's callees. */
static void cut(struct luge_calltree *tree, uint32_t kept)
{
	if (base_of(tree) >= kept)
		leave_fiber(tree);

	const uint32_t top_id = top_call(tree).id;
	uint32_t first = kept;

	while (first < tree->depth && is_near_its_caller(tree, first))
		first++;
	for (uint32_t at = tree->depth; at-- > first;)
		if (!is_near_its_caller(tree, at) &&
		    (at == first || tree->calls[at - 1].id == top_id ||
		     tree->calls[at].id == tree->calls[first].id ||
		     luge_is_out_of_reach(tree->calls[at - 1].position, tree->calls[at].position)))
			suspend(tree, at, false);
	tree->depth = kept;
}

/* Switches to the waiting fiber that has this position on its stack. Returns false without room. */
static bool resume(struct luge_calltree *tree, uint32_t position)
{
	tree->fibers.is_certain = true;
	if (is_on_fiber(tree))
		list(tree->fibers.switch_ids, top_call(tree).id);
	leave_fiber(tree);

	const struct luge_waiting_call *fiber = luge_waiting_find(&tree->waiting, position);

	if (!fiber)
		return false;

	const struct luge_fiber_call root = { fiber->call.id, fiber->call.position };
	const uint32_t depth = tree->depth + fiber->depth;

	for (uint32_t room = 0; depth > tree->call_room;) {
		room = tree->call_room;
		if (room < LUGE_CALLTREE_DEPTH)
			tree->grow(tree, LUGE_CALLTREE_MORE_CALLS);
		if (tree->call_room == room)
			return false;
	}
	luge_waiting_take(&tree->waiting, fiber, tree->calls + tree->depth, tree->last_ticks);
	mark(tree, root, true);
	/* A handler that leaves by longjmp must not find an open call without its node. */
	atomic_signal_fence(memory_order_release);
	tree->depth = depth;
	learn_root(&tree->fibers, root);
	list(tree->fibers.switch_ids, top_call(tree).id);
	return true;
}

static bool is_off_running_fiber(const struct luge_calltree *tree, uint32_t position)
{
	return luge_is_off_stack(tree->fibers.spacing, tree->calls[base_of(tree)].position,
				 top_call(tree).position, position);
}

static bool has_waiting_caller(const struct luge_calltree *tree, struct luge_fiber_call entry)
{
	const struct luge_fiber_state *fibers = &tree->fibers;
	const struct luge_waiting_call *fiber = luge_waiting_find(&tree->waiting, entry.position);

	if (!fiber || fiber->call.position == entry.position ||
	    luge_is_off_stack(fibers->spacing, fiber->call.position, fiber->top, entry.position))
		return false;

	const uint32_t below = fiber->top - entry.position;

	if (!fiber->is_certain && !is_listed(fibers->root_ids, fiber->call.id))
		return false;
	if (is_near(fiber->top, entry.position))
		return true;
	/* The running fiber may have taken over its stack, unless that lies wholly below. */
	if (is_on_fiber(tree) && !is_off_running_fiber(tree, entry.position) &&
	    (int32_t)(top_call(tree).position - fiber->call.position) <= 0)
		return false;
	/* It lies among the fiber's calls, some of which were unwound, or below a large frame. */
	return (int32_t)below <= LUGE_LARGEST_WAITING_FRAME && entry.id != fiber->call.id &&
	       !is_listed(fibers->root_ids, entry.id) &&
	       ((int32_t)below <= 0 || below < top_call(tree).position - entry.position);
}

static bool is_on_own_stack(const struct luge_calltree *tree)
{
	return tree->stack_top - (uintptr_t)__builtin_frame_address(0) < LUGE_LARGEST_FRAME;
}

/* On the thread's own stack, a call that is far from the last more likely follows a longjmp. */
static bool starts_sibling(const struct luge_calltree *tree, struct luge_fiber_call entry)
{
	const struct luge_fiber_call root = call_at(tree, base_of(tree));

	return tree->depth && (is_on_fiber(tree) || !is_on_own_stack(tree)) &&
	       luge_is_sibling_fiber(root, top_call(tree), entry, is_on_fiber(tree));
}

/* Whether an event that is near no call shows that the running fiber has stopped. */
static bool leaves_fiber(const struct luge_calltree *tree, uint32_t position)
{
	const struct luge_fiber_call top = top_call(tree);

	return is_on_fiber(tree) && is_off_running_fiber(tree, position) &&
	       (is_listed(tree->fibers.switch_ids, top.id) ||
		luge_is_out_of_reach(top.position, position) ||
		luge_is_stacks_apart(tree->calls[base_of(tree)].position, top.position, position));
}

static void drop_unwound(struct luge_calltree *tree, uint32_t position)
{
	const struct luge_open_call *open = tree->calls;
	struct luge_positions calls = { &open->position, sizeof *open, tree->depth };

	while (calls.depth && luge_position_ends_call(calls, position))
		calls.depth--;
	if (calls.depth < tree->depth)
		cut(tree, calls.depth);
}

/* Whether a longjmp has left every open call, however far it went. */
static bool is_above_all(const struct luge_calltree *tree, uint32_t position)
{
	if (!tree->depth || is_on_fiber(tree) || !is_on_own_stack(tree))
		return false;

	const uint32_t height = position - tree->calls[0].position;

	return height > LUGE_SMALL_FRAME && height < LUGE_LARGEST_FRAME &&
	       !luge_is_on_signal_stack(position);
}

void luge_calltree_find_caller(struct luge_calltree *tree, struct luge_fiber_call entry)
{
	if (tree->depth && is_near(top_call(tree).position, entry.position))
		return;
	if (has_waiting_caller(tree, entry)) {
		resume(tree, entry.position);
	} else if (starts_sibling(tree, entry)) {
		list(tree->fibers.switch_ids, top_call(tree).id);
		learn_root(&tree->fibers, call_at(tree, base_of(tree)));
		learn_root(&tree->fibers, entry);
		leave_fiber(tree);
	} else if (leaves_fiber(tree, entry.position)) {
		leave_fiber(tree);
	} else if (is_above_all(tree, entry.position)) {
		cut(tree, 0);
	}
	drop_unwound(tree, entry.position);

	const struct luge_fiber_call caller = top_call(tree);

	if (!tree->depth || is_on_fiber(tree) || is_near(caller.position, entry.position))
		return;

	const bool is_far = luge_is_out_of_reach(caller.position, entry.position);

	if (!is_far || !luge_is_on_signal_stack(entry.position))
		mark(tree, entry, is_far && caller.id != entry.id);
}

static bool find_open(struct luge_calltree *tree, struct luge_fiber_call exit)
{
	unsigned foreign = 0;

	for (uint32_t depth = tree->depth; depth && foreign < LUGE_CALLS_SEARCHED; depth--) {
		const struct luge_open_call *call = &tree->calls[depth - 1];
		const uint32_t below = exit.position - call->position;

		if (!below && call->id == exit.id) {
			cut(tree, depth);
			return true;
		}
		foreign += below >= LUGE_LARGEST_STACK;
	}
	return false;
}

/* An exit that matches no call began before the tree did, or in another thread. */
bool luge_calltree_find_call(struct luge_calltree *tree, struct luge_fiber_call exit)
{
	if (find_open(tree, exit))
		return true;
	/* What it ends may lie under a fiber that is too deep to search. */
	if (leaves_fiber(tree, exit.position) || top_call(tree).id == exit.id) {
		leave_fiber(tree);
		if (find_open(tree, exit))
			return true;
	}

	const struct luge_waiting_call *fiber = luge_waiting_find(&tree->waiting, exit.position);

	return fiber && luge_waiting_has_call(&tree->waiting, fiber, exit.id, exit.position) &&
	       resume(tree, exit.position) && find_open(tree, exit);
}
