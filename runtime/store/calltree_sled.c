#include "runtime/store/calltree.h"

#include "runtime/base/position.h"

#include <stdatomic.h>

/* The nodes after these are for counting new paths by function alone. */
enum { PATH_NODES = LUGE_CALLTREE_NODES - LUGE_CALLTREE_NODES / 8 };

static struct luge_profile_node *top_node(const struct luge_calltree *tree)
{
	return tree->depth ? tree->calls[tree->depth - 1].node : tree->root;
}

/* Both ends are checked, as an interrupted event may put back a `next` from an earlier tree. */
static struct luge_profile_node *free_node(const struct luge_calltree *tree)
{
	struct luge_profile_node *node = tree->next;

	return (uintptr_t)node >= (uintptr_t)tree->part &&
			       (uintptr_t)node < (uintptr_t)tree->part_end
		       ? node
		       : NULL;
}

/* Or NULL. The fence keeps the compiler from raising the count in the file ahead of filling in the
 * node, so that a crash shows only whole nodes. */
static struct luge_profile_node *new_node(struct luge_calltree *tree, uint32_t parent, uint32_t id)
{
	if (!free_node(tree))
		tree->grow(tree, LUGE_CALLTREE_MORE_NODES);

	struct luge_profile_node *node = free_node(tree);

	if (!node)
		return NULL;
	node->parent = parent;
	node->id = id;
	luge_node_links(node)->number = tree->count++;
	atomic_signal_fence(memory_order_release);
	if (tree->part_count)
		++*tree->part_count;
	tree->next = node + 1;
	return node;
}

void luge_calltree_begin(struct luge_calltree *tree)
{
	tree->root = new_node(tree, 0, 0);
}

/* These two return NULL if there is no such child. */
static struct luge_profile_node *known_child(const struct luge_calltree *tree,
					     struct luge_profile_node *node, uint32_t id)
{
	const uint32_t parent = luge_node_links(node)->number;
	struct luge_profile_node *child = *luge_calltree_bucket(tree, parent, id);

	while (child && (child->parent != parent || child->id != id))
		child = luge_node_links(child)->next_in_bucket;
	return child;
}

static struct luge_profile_node *child_of(struct luge_calltree *tree,
					  struct luge_profile_node *node, uint32_t id, bool may_add)
{
	const uint32_t parent = luge_node_links(node)->number;
	struct luge_profile_node *child = known_child(tree, node, id);

	if (child || !may_add || !(child = new_node(tree, parent, id)))
		return child;

	struct luge_profile_node **bucket = luge_calltree_bucket(tree, parent, id);

	luge_node_links(child)->next_in_bucket = *bucket;
	*bucket = child;
	if (tree->count > tree->crowded_at)
		tree->grow(tree, LUGE_CALLTREE_MORE_BUCKETS);
	return child;
}

static void drop_unwound(struct luge_calltree *tree, uint32_t position)
{
	const struct luge_open_call *open = tree->calls;
	struct luge_positions calls = { &open->position, sizeof *open, tree->depth };

	while (calls.depth && luge_position_ends_call(calls, position))
		calls.depth--;
	tree->depth = calls.depth;
}

/* There must be room for it. */
static void open_call(struct luge_calltree *tree, struct luge_profile_node *node, uint32_t id,
		      uint32_t position)
{
	const uint32_t depth = tree->depth;
	struct luge_open_call *call = &tree->calls[depth];

	call->ticks = tree->last_ticks;
	call->id = id;
	call->position = position;
	call->node = node;
	/* A handler that leaves by longjmp must not find an open call without its node. */
	atomic_signal_fence(memory_order_release);
	tree->depth = depth + 1;
}

/* Returns the events lost: an entry that is left out, and its exit, which will find no call to
 * close. A path with no room is counted under the root's child of id 0. */
static unsigned enter(struct luge_calltree *tree, uint32_t id, uint32_t position)
{
	drop_unwound(tree, position);
	if (tree->depth == tree->call_room && tree->depth < LUGE_CALLTREE_DEPTH) {
		tree->grow(tree, LUGE_CALLTREE_MORE_CALLS);
		if (tree->depth == tree->call_room)
			return 2;
	}

	struct luge_profile_node *node =
		child_of(tree, top_node(tree), id, tree->count < PATH_NODES);

	if (!node) {
		struct luge_profile_node *others = child_of(tree, tree->root, 0, true);

		node = others ? child_of(tree, others, id, true) : NULL;
	}
	if (!node)
		return 2;
	node->calls++;
	if (tree->depth < tree->call_room)
		open_call(tree, node, id, position);
	return 0;
}

/* Ends the call at `depth` and any below it. Returns how long it took. */
static uint64_t close_call(struct luge_calltree *tree, uint32_t depth)
{
	const struct luge_open_call *call = &tree->calls[depth - 1];
	struct luge_profile_node *node = call->node;
	const uint64_t ticks = tree->last_ticks - call->ticks;

	if (!node->exits++ || ticks < node->min_ticks)
		node->min_ticks = ticks;
	if (ticks > node->max_ticks)
		node->max_ticks = ticks;
	tree->depth = depth - 1;
	return ticks;
}

/* An exit that matches no open call began before the tree did, or on a stack that was left. */
static void leave(struct luge_calltree *tree, uint32_t id, uint32_t position)
{
	unsigned foreign = 0;

	for (uint32_t depth = tree->depth; depth && foreign < LUGE_CALLS_SEARCHED; depth--) {
		const struct luge_open_call *call = &tree->calls[depth - 1];
		const uint32_t below = position - call->position;

		if (!below && call->id == id) {
			const uint64_t ticks = close_call(tree, depth);

			if (tree->ended)
				tree->ended(tree, id, ticks);
			return;
		}
		foreign += below >= LUGE_LARGEST_STACK;
	}
}

static void note_current(struct luge_calltree *tree)
{
	if (tree->current)
		*tree->current = luge_node_links(top_node(tree))->number;
}

__attribute__((noinline)) static unsigned
move_anywhere(struct luge_calltree *tree, enum luge_kind kind, uint32_t id, uint32_t position)
{
	unsigned lost = 0;

	if (kind == LUGE_KIND_ENTRY)
		lost = enter(tree, id, position);
	else
		leave(tree, id, position);
	note_current(tree);
	return lost;
}

/* The usual event steps from the innermost call to a known child just below it, or back out. That
 * needs no call and few registers. Returns false for any other event. */
static bool move_one_step(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
			  uint32_t position)
{
	const struct luge_open_call *top = &tree->calls[tree->depth - 1];

	if (kind == LUGE_KIND_ENTRY) {
		const bool is_usual = top->position - position - 1 < LUGE_SMALL_FRAME &&
				      tree->depth < tree->call_room;
		struct luge_profile_node *child =
			is_usual ? known_child(tree, top->node, id) : NULL;

		if (!child)
			return false;
		child->calls++;
		open_call(tree, child, id, position);
	} else {
		if (top->position != position || top->id != id || tree->ended)
			return false;
		close_call(tree, tree->depth);
	}
	note_current(tree);
	return true;
}

__attribute__((flatten)) unsigned luge_calltree_add(struct luge_calltree *tree, enum luge_kind kind,
						    uint32_t id, uint32_t position, uint64_t ticks)
{
	const uint64_t now = ticks - tree->paused;

	if (now > tree->last_ticks) {
		if (tree->depth)
			top_node(tree)->self_ticks += now - tree->last_ticks;
		tree->last_ticks = now;
	}
	if (tree->depth && move_one_step(tree, kind, id, position))
		return 0;
	return move_anywhere(tree, kind, id, position);
}
