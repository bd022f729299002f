#include "runtime/store/calltree.h"

#include "runtime/store/calltree_stack.h"

/* The nodes after these are for counting new paths by function alone. */
enum { PATH_NODES = LUGE_CALLTREE_NODES - LUGE_CALLTREE_NODES / 8 };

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

/* NULL if there is no such child. */
static struct luge_profile_node *child_of(struct luge_calltree *tree,
					  struct luge_profile_node *node, uint32_t id, bool may_add)
{
	const uint32_t parent = luge_node_links(node)->number;
	const uint32_t hash = luge_path_hash(luge_path_seed(luge_node_links(node)->hash), id);
	struct luge_profile_node *child = luge_calltree_child(tree, parent, id, hash);

	if (child || !may_add || !(child = new_node(tree, parent, id)))
		return child;

	struct luge_profile_node **bucket = luge_calltree_bucket(tree, hash);

	luge_node_links(child)->hash = hash;
	luge_node_links(child)->next_in_bucket = *bucket;
	*bucket = child;
	if (tree->count > tree->crowded_at)
		tree->grow(tree, LUGE_CALLTREE_MORE_BUCKETS);
	return child;
}

/* Returns the events lost: an entry that is left out, and its exit, which will find no call to
 * close. A path with no room is counted under the root's child of id 0. */
static unsigned enter(struct luge_calltree *tree, uint32_t id, uint32_t position)
{
	luge_calltree_find_caller(tree, (struct luge_fiber_call){ id, position });
	if (tree->depth == tree->call_room && tree->depth < LUGE_CALLTREE_DEPTH) {
		tree->grow(tree, LUGE_CALLTREE_MORE_CALLS);
		if (tree->depth == tree->call_room)
			return 2;
	}

	struct luge_profile_node *node =
		child_of(tree, luge_calltree_top(tree), id, tree->count < PATH_NODES);

	if (!node) {
		struct luge_profile_node *others = child_of(tree, tree->root, 0, true);

		node = others ? child_of(tree, others, id, true) : NULL;
	}
	if (!node)
		return 2;
	node->calls++;
	if (tree->depth < tree->call_room)
		luge_calltree_open(tree, tree->depth, node, id, position,
				   luge_node_links(node)->hash);
	return 0;
}

static void leave(struct luge_calltree *tree, uint32_t id, uint32_t position)
{
	if (!luge_calltree_find_call(tree, (struct luge_fiber_call){ id, position }))
		return;

	const uint32_t depth = tree->depth;

	/* A handler that has forked meanwhile has cleared the tree. */
	if (!depth)
		return;

	const uint64_t ticks = luge_calltree_close(tree, depth);

	if (tree->ended)
		tree->ended(tree, id, ticks);
}

__attribute__((noinline)) static unsigned
move_anywhere(struct luge_calltree *tree, enum luge_kind kind, uint32_t id, uint32_t position)
{
	unsigned lost = 0;

	if (kind == LUGE_KIND_ENTRY)
		lost = enter(tree, id, position);
	else
		leave(tree, id, position);
	luge_calltree_note_current(tree, luge_node_links(luge_calltree_top(tree))->number);
	return lost;
}

__attribute__((flatten)) unsigned luge_calltree_add(struct luge_calltree *tree, enum luge_kind kind,
						    uint32_t id, uint32_t position, uint64_t ticks)
{
	if (ticks)
		luge_calltree_advance(tree, ticks);

	uint64_t call_ticks = 0;

	if (luge_calltree_step(tree, kind, id, position, &call_ticks)) {
		if (kind != LUGE_KIND_ENTRY && tree->ended)
			tree->ended(tree, id, call_ticks);
		return 0;
	}
	return move_anywhere(tree, kind, id, position);
}

static uint64_t uncharged(const struct luge_calltree *tree, uint64_t most, uint64_t ticks)
{
	const uint64_t now = ticks - tree->paused;
	const uint64_t gap = now > tree->last_ticks ? now - tree->last_ticks : 0;

	return most < gap ? most : gap;
}

void luge_calltree_add_sampled(struct luge_calltree *tree, uint64_t most, uint64_t ticks)
{
	struct luge_profile_node *node = tree->sampled;
	const uint64_t due = uncharged(tree, most, ticks);

	if (!node)
		return;
	node->self_ticks += due;
	tree->last_ticks += due;
}

uint64_t luge_calltree_add_wait(struct luge_calltree *tree, uint32_t id, uint64_t most,
				uint64_t ticks)
{
	const uint64_t waited = uncharged(tree, most, ticks);

	if (!tree->depth)
		return 0;

	struct luge_profile_node *node =
		waited ? child_of(tree, luge_calltree_top(tree), id, true) : NULL;

	if (!node)
		return most;
	node->self_ticks += waited;
	tree->last_ticks += waited;
	return most - waited;
}
