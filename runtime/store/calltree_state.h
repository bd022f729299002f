/* What a call tree holds. calltree.h has its operations. */
#ifndef LUGE_RUNTIME_STORE_CALLTREE_STATE_H
#define LUGE_RUNTIME_STORE_CALLTREE_STATE_H

#include "common/fiber_stack.h"
#include "runtime/store/arena.h"
#include "runtime/store/waiting_fibers.h"

enum {
	LUGE_CALLTREE_NODES = 1 << 20, /* an owner need give no more */
	LUGE_CALLTREE_DEPTH = 1 << 20,
	LUGE_CALLTREE_ARRAYS = 24,
	LUGE_CALLTREE_WAITING = 1 << 22,
	LUGE_FIBER_IDS = 31,
};

enum luge_calltree_need {
	LUGE_CALLTREE_MORE_NODES,
	LUGE_CALLTREE_MORE_CALLS,
	LUGE_CALLTREE_MORE_BUCKETS, /* without them it is only slower */
	LUGE_CALLTREE_MORE_WAITING,
	LUGE_CALLTREE_NEEDS
};

/* What the tree knows of the thread's fibers. */
struct luge_fiber_state {
	/* The call that is the running fiber's root, or may be, and its index. */
	struct luge_fiber_call root;
	uint32_t base;
	bool is_certain;
	struct luge_fiber_spacing spacing;
	/* Caches, by id, of the functions that have been roots, and in which fibers have stopped.
	 */
	uint32_t root_ids[LUGE_FIBER_IDS];
	uint32_t switch_ids[LUGE_FIBER_IDS];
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

	/* The owner sets these five. The functions are sled code. */

	/* If set, called for each call that ends with an exit. */
	void (*ended)(struct luge_calltree *tree, uint32_t id, uint64_t ticks);
	/* If set, these are kept up to date: the number of the node that the thread is in, and how
	 * many of the nodes that were given last are in use. */
	uint32_t *current;
	uint32_t *part_count;
	/* Meets the need if it can, by luge_calltree_give() or luge_calltree_enlarge(). */
	void (*grow)(struct luge_calltree *tree, enum luge_calltree_need need);
	/* luge_os_stack_top() of the thread, or 0. */
	uintptr_t stack_top;

	struct luge_profile_node *root;
	struct luge_profile_node *sampled; /* or NULL */
	/* The nodes that were given last, and the first of them that is free. */
	struct luge_profile_node *part, *part_end, *next;
	uint32_t own_current; /* where `current` points if the owner has not set it */
	uint32_t crowded_at;  /* the count of nodes that calls for more buckets */
	uint32_t array_count;
	struct luge_region arrays[LUGE_CALLTREE_ARRAYS];
	struct luge_waiting_fibers waiting;
	struct luge_fiber_state fibers;
};

#endif
