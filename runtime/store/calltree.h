/* One thread's call tree, updated at each event, for `profile` and for LLVM's profiling mode. The
 * caller keeps signal handlers from interrupting it: see base/signal_queue.h.
 *
 * The owner supplies the nodes, which may be blanked under a thread that is still using them. The
 * open calls and the hash table are in arrays of the tree's own. Those start at a page, never
 * shrink, and stay mapped when they are outgrown. So an event that was interrupted can go on
 * harmlessly even if the handler has forked, and has begun the tree again. */
#ifndef LUGE_RUNTIME_STORE_CALLTREE_H
#define LUGE_RUNTIME_STORE_CALLTREE_H

#include "common/format.h"
#include "runtime/store/arena.h"

#include <stdbool.h>
#include <stddef.h>

enum {
	LUGE_CALLTREE_NODES = 1 << 20, /* an owner need give no more */
	LUGE_CALLTREE_DEPTH = 1 << 20,
	LUGE_CALLTREE_ARRAYS = 16,
};

enum luge_calltree_need {
	LUGE_CALLTREE_MORE_NODES,
	LUGE_CALLTREE_MORE_CALLS,
	LUGE_CALLTREE_MORE_BUCKETS, /* without them it is only slower */
	LUGE_CALLTREE_NEEDS
};

struct luge_open_call {
	uint64_t ticks; /* at its entry */
	uint32_t id;
	uint32_t position;
	struct luge_profile_node *node;
	/* From the node, so that an event need not wait for the one before to find that. */
	uint32_t number;
	uint32_t seed;
};

/* All zero to begin with. */
struct luge_calltree {
	struct luge_open_call *calls; /* [-1] is blank, and so stands for the root */
	uint32_t depth;
	uint32_t call_room;
	struct luge_profile_node **buckets;
	uint32_t bucket_shift; /* turns a hash of 32 bits into an index */
	uint32_t count;        /* of nodes; 0 while there is no tree */
	uint64_t last_ticks;
	uint64_t paused; /* ticks that are charged to nobody */

	/* The owner sets these four. The functions are sled code. */

	/* If set, called for each call that ends with an exit. */
	void (*ended)(struct luge_calltree *tree, uint32_t id, uint64_t ticks);
	/* If set, these are kept up to date: the number of the node that the thread is in, and how
	 * many of the nodes that were given last are in use. */
	uint32_t *current;
	uint32_t *part_count;
	/* Meets the need if it can, by luge_calltree_give() or luge_calltree_enlarge(). */
	void (*grow)(struct luge_calltree *tree, enum luge_calltree_need need);

	struct luge_profile_node *root;
	/* The nodes that were given last, and the first of them that is free. */
	struct luge_profile_node *part, *part_end, *next;
	uint32_t own_current; /* where `current` points if the owner has not set it */
	uint32_t crowded_at;  /* the count of nodes that calls for more buckets */
	uint32_t array_count;
	struct luge_region arrays[LUGE_CALLTREE_ARRAYS];
};

/* Forgets every node and call. Returns false without memory. This and the next three must be
 * guarded. */
bool luge_calltree_clear(struct luge_calltree *tree);

/* New nodes come from these, which are blank. */
void luge_calltree_give(struct luge_calltree *tree, struct luge_profile_node *nodes, size_t count);

/* For more calls or more buckets. Returns false without memory. */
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

/* Forgets the open calls, for another thread to go on with the tree. */
static inline void luge_calltree_unwind(struct luge_calltree *tree)
{
	tree->depth = 0;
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

#endif
