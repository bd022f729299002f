/* One thread's call tree, updated at each event, for `profile` and for LLVM's profiling mode. The
 * caller keeps signal handlers from interrupting it: see base/signal_queue.h.
 *
 * The owner supplies the nodes, which may be blanked under a thread that is still using them. The
 * open and waiting calls and the hash table are in arrays of the tree's own. Those start at a page,
 * never shrink, and stay mapped when they are outgrown. So an event that was interrupted can go on
 * harmlessly even if the handler has forked, and has begun the tree again. */
#ifndef LUGE_RUNTIME_STORE_CALLTREE_H
#define LUGE_RUNTIME_STORE_CALLTREE_H

#include "runtime/base/position.h"
#include "runtime/store/calltree_state.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Forgets every node and call. Returns false without memory. This and the next three must be
 * guarded. */
bool luge_calltree_clear(struct luge_calltree *tree);

/* New nodes come from these, which are blank. */
void luge_calltree_give(struct luge_calltree *tree, struct luge_profile_node *nodes, size_t count);

/* For any need but more nodes. Returns false without memory. */
bool luge_calltree_enlarge(struct luge_calltree *tree, enum luge_calltree_need need);

/* Unmaps the tree's own arrays and leaves it all zero. No event may be under way. */
void luge_calltree_free(struct luge_calltree *tree);

/* The rest is sled code. */

/* Makes the root, once the tree is cleared and has been given nodes. */
void luge_calltree_begin(struct luge_calltree *tree);

/* `position` falls with the depth of the stack, and is the same at a call's entry and exit. `ticks`
 * is 0 for an event that has read no clock. Returns how many events there was no room for. */
unsigned luge_calltree_add(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
			   uint32_t position, uint64_t ticks);

/* Charges up to `most` of the time until `ticks` to the child of the innermost call that has this
 * id, which is LUGE_ID_BLOCKED or LUGE_ID_PREEMPTED. Returns how much of `most` did not fit. */
uint64_t luge_calltree_add_wait(struct luge_calltree *tree, uint32_t id, uint64_t most,
				uint64_t ticks);

/* Charges up to `most` of the time until `ticks` to the path that `sampled` names. */
void luge_calltree_add_sampled(struct luge_calltree *tree, uint64_t most, uint64_t ticks);

/* Forgets the open calls, for another thread to go on with the tree. */
static inline void luge_calltree_unwind(struct luge_calltree *tree)
{
	tree->depth = 0;
	luge_waiting_forget(&tree->waiting);
}

/* In a node's scratch. */
struct __attribute__((may_alias)) luge_node_links {
	uint32_t number;
	uint32_t hash; /* of its path; 0 in the root */
	struct luge_profile_node *next_in_bucket;
};

static inline struct luge_node_links *luge_node_links(struct luge_profile_node *node)
{
	return (struct luge_node_links *)node->scratch;
}

/* The rest is shared by this unit's files. */

/* In two steps, so that the first can be taken before the callee is known. */
static inline uint32_t luge_path_seed(uint32_t hash)
{
	return (hash << 13 | hash >> 19) * 0x85ebca6bU;
}

static inline uint32_t luge_path_hash(uint32_t parent_seed, uint32_t id)
{
	return parent_seed + id * 0x9e3779b1U;
}

static inline struct luge_profile_node **luge_calltree_bucket(const struct luge_calltree *tree,
							      uint32_t hash)
{
	return &tree->buckets[hash >> tree->bucket_shift];
}

/* The usual event follows, inline for those who have a trampoline to themselves. */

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

	if (__builtin_expect(ticks < node->min_ticks || !node->exits, 0))
		node->min_ticks = ticks;
	if (__builtin_expect(ticks > node->max_ticks, 0))
		node->max_ticks = ticks;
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
 * done nothing, for any other event. After an exit, it is for the caller to tell `ended`. */
static inline bool luge_calltree_step(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
				      uint32_t position, uint64_t *call_ticks)
{
	const uint32_t depth = tree->depth;
	const struct luge_open_call *top = tree->calls + depth - 1;

	if (kind != LUGE_KIND_ENTRY) {
		if (__builtin_expect(!depth || top->position != position || top->id != id, 0))
			return false;
		*call_ticks = luge_calltree_close(tree, depth);
		luge_calltree_note_current(tree, top[-1].number);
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
