#include "runtime/store/calltree.h"

#include "runtime/base/position.h"

#include <stdatomic.h>

enum {
	/* The last slots are for counting new paths by function alone. */
	PATH_SLOTS = LUGE_CALLTREE_SLOTS - LUGE_CALLTREE_SLOTS / 8,
};

/* In a node's scratch. */
struct __attribute__((may_alias)) links {
	uint32_t number;
	uint32_t next_in_bucket; /* 1 + a slot, or 0 */
};

static struct links *links_of(struct luge_profile_node *node)
{
	return (struct links *)node->scratch;
}

static struct luge_profile_node *node_in(const struct luge_calltree *tree, uint32_t slot)
{
	return &tree->memory->slots[slot];
}

static uint32_t top_slot(const struct luge_calltree *tree)
{
	return tree->depth ? tree->memory->calls[tree->depth - 1].slot : tree->root_slot;
}

/* Returns 1 + its slot, or 0. The fence keeps the compiler from raising the count in the file ahead
 * of filling in the node, so that a crash shows only whole nodes. */
static uint32_t new_node(struct luge_calltree *tree, uint32_t parent, uint32_t id)
{
	if (tree->next_slot == tree->end_slot && tree->grow)
		tree->grow(tree);
	if (tree->next_slot == tree->end_slot)
		return 0;

	struct luge_profile_node *node = node_in(tree, tree->next_slot);

	node->parent = parent;
	node->id = id;
	links_of(node)->number = tree->count++;
	atomic_signal_fence(memory_order_release);
	if (tree->part_count)
		++*tree->part_count;
	return ++tree->next_slot;
}

void luge_calltree_init(struct luge_calltree *tree)
{
	tree->root_slot = new_node(tree, 0, 0) - 1;
}

static uint32_t *bucket_of(const struct luge_calltree *tree, uint32_t parent, uint32_t id)
{
	return &tree->memory->buckets[(parent * 0x9e3779b1U + id * 0x85ebca6bU) >> 16];
}

/* These two return 1 + the child's slot, or 0. */
static uint32_t known_child(const struct luge_calltree *tree, uint32_t slot, uint32_t id)
{
	const uint32_t parent = links_of(node_in(tree, slot))->number;
	uint32_t link = *bucket_of(tree, parent, id);

	while (link) {
		struct luge_profile_node *node = node_in(tree, link - 1);

		if (node->parent == parent && node->id == id)
			break;
		link = links_of(node)->next_in_bucket;
	}
	return link;
}

static uint32_t child_of(struct luge_calltree *tree, uint32_t slot, uint32_t id, bool may_add)
{
	const uint32_t parent = links_of(node_in(tree, slot))->number;
	uint32_t *bucket = bucket_of(tree, parent, id);
	uint32_t link = known_child(tree, slot, id);

	if (!link && may_add && (link = new_node(tree, parent, id))) {
		links_of(node_in(tree, link - 1))->next_in_bucket = *bucket;
		*bucket = link;
	}
	return link;
}

static void drop_unwound(struct luge_calltree *tree, uint32_t position)
{
	const struct luge_open_call *open = tree->memory->calls;
	struct luge_positions calls = { &open->position, sizeof *open, tree->depth };

	while (calls.depth && luge_position_ends_call(calls, position))
		calls.depth--;
	tree->depth = calls.depth;
}

static void open_call(struct luge_calltree *tree, uint32_t slot, uint32_t id, uint32_t position)
{
	node_in(tree, slot)->calls++;
	if (tree->depth < LUGE_CALLTREE_DEPTH) {
		struct luge_open_call *call = &tree->memory->calls[tree->depth++];

		call->ticks = tree->last_ticks;
		call->id = id;
		call->position = position;
		call->slot = slot;
	}
}

/* Returns the events lost. A path with no room is counted under the root's child of id 0. */
static unsigned enter(struct luge_calltree *tree, uint32_t id, uint32_t position)
{
	drop_unwound(tree, position);

	uint32_t link = child_of(tree, top_slot(tree), id, tree->next_slot < PATH_SLOTS);

	if (!link) {
		const uint32_t others = child_of(tree, tree->root_slot, 0, true);

		link = others ? child_of(tree, others - 1, id, true) : 0;
	}
	if (!link)
		return 2; /* its exit will find no call to close */
	open_call(tree, link - 1, id, position);
	return 0;
}

/* Ends the call at `depth` and any below it. Returns how long it took. */
static uint64_t close_call(struct luge_calltree *tree, uint32_t depth)
{
	const struct luge_open_call *call = &tree->memory->calls[depth - 1];
	struct luge_profile_node *node = node_in(tree, call->slot);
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
		const struct luge_open_call *call = &tree->memory->calls[depth - 1];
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
		*tree->current = links_of(node_in(tree, top_slot(tree)))->number;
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
	const struct luge_open_call *top = &tree->memory->calls[tree->depth - 1];

	if (kind == LUGE_KIND_ENTRY) {
		const uint32_t link = top->position - position - 1 < LUGE_SMALL_FRAME
					      ? known_child(tree, top->slot, id)
					      : 0;

		if (!link)
			return false;
		open_call(tree, link - 1, id, position);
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
			node_in(tree, top_slot(tree))->self_ticks += now - tree->last_ticks;
		tree->last_ticks = now;
	}
	if (tree->depth && move_one_step(tree, kind, id, position))
		return 0;
	return move_anywhere(tree, kind, id, position);
}
