/* The usual event of a call tree, inline for those who have a trampoline to themselves. All is sled
 * code. */
#ifndef LUGE_RUNTIME_STORE_CALLTREE_STEP_H
#define LUGE_RUNTIME_STORE_CALLTREE_STEP_H

#include "runtime/base/position.h"
#include "runtime/store/calltree.h"

#include <stdatomic.h>

/* NULL if there is no such child. `hash` is the child's. */
static inline struct luge_profile_node *
luge_calltree_child(const struct luge_calltree *tree, uint32_t parent, uint32_t id, uint32_t hash)
{
	struct luge_profile_node *child = *luge_calltree_bucket(tree, hash);

	if (__builtin_expect(child && child->parent == parent && child->id == id, 1))
		return child;
	while (child && (child->parent != parent || child->id != id))
		child = luge_node_links(child)->next_in_bucket;
	return child;
}

/* There must be room for it. */
static inline void luge_calltree_open(struct luge_calltree *tree, uint32_t depth,
				      struct luge_profile_node *node, uint32_t id,
				      uint32_t position, uint32_t hash)
{
	struct luge_open_call *call = &tree->calls[depth];

	call->ticks = tree->last_ticks;
	call->id = id;
	call->position = position;
	call->node = node;
	call->number = luge_node_links(node)->number;
	call->seed = luge_path_seed(hash);
	/* A handler that leaves by longjmp must not find an open call without its node. */
	atomic_signal_fence(memory_order_release);
	tree->depth = depth + 1;
}

/* Ends the call at `depth` and any below it. Returns how long it took. */
static inline uint64_t luge_calltree_close(struct luge_calltree *tree, uint32_t depth)
{
	const struct luge_open_call *call = tree->calls + depth - 1;
	struct luge_profile_node *node = call->node;
	const uint64_t ticks = tree->last_ticks - call->ticks;

	/* One test, seldom true, for whether it is out of the range so far. */
	if (__builtin_expect(ticks - node->min_ticks > node->max_ticks - node->min_ticks ||
				     !node->exits,
			     0)) {
		node->min_ticks = node->exits && node->min_ticks < ticks ? node->min_ticks : ticks;
		node->max_ticks = node->max_ticks > ticks ? node->max_ticks : ticks;
	}
	node->exits++;
	tree->depth = depth - 1;
	return ticks;
}

static inline void luge_calltree_note_current(struct luge_calltree *tree, uint32_t number)
{
	*tree->current = number;
}

static inline struct luge_profile_node *luge_calltree_top(const struct luge_calltree *tree)
{
	return tree->depth ? tree->calls[tree->depth - 1].node : tree->root;
}

/* Charges the time up to `ticks` to the innermost call. */
static inline void luge_calltree_advance(struct luge_calltree *tree, uint64_t ticks)
{
	const uint64_t now = ticks - tree->paused;

	if (now <= tree->last_ticks)
		return;
	if (tree->depth)
		luge_calltree_top(tree)->self_ticks += now - tree->last_ticks;
	tree->last_ticks = now;
}

/* Steps from the innermost call to a known child just below it, or back out. Returns false, having
 * done nothing, for any other event. */
static inline bool luge_calltree_step(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
				      uint32_t position)
{
	const uint32_t depth = tree->depth;
	const struct luge_open_call *top = tree->calls + depth - 1;

	if (kind != LUGE_KIND_ENTRY) {
		if (__builtin_expect(!depth || top->position != position || top->id != id, 0))
			return false;

		const uint64_t ticks = luge_calltree_close(tree, depth);

		luge_calltree_note_current(tree, top[-1].number);
		if (__builtin_expect(tree->ended != NULL, 0))
			tree->ended(tree, id, ticks);
		return true;
	}
	if (__builtin_expect(depth == tree->call_room, 0) ||
	    (__builtin_expect(top->position - position - 1 >= LUGE_SMALL_FRAME, 0) && depth))
		return false;

	const uint32_t hash = luge_path_hash(top->seed, id);
	struct luge_profile_node *child = luge_calltree_child(tree, top->number, id, hash);

	if (__builtin_expect(!child, 0))
		return false;
	luge_calltree_note_current(tree, luge_node_links(child)->number);
	luge_calltree_open(tree, depth, child, id, position, hash);
	child->calls++;
	return true;
}

#endif
