/* One thread's call tree, updated at each event, for `profile` and for LLVM's profiling mode. All
 * is sled code. The caller keeps signal handlers from interrupting it: see base/signal_queue.h.
 *
 * All of it lies in one range of memory and is linked by offsets, so that the range may be blanked
 * under a thread that is still using it. */
#ifndef LUGE_RUNTIME_STORE_CALLTREE_H
#define LUGE_RUNTIME_STORE_CALLTREE_H

#include "common/format.h"

#include <stdbool.h>
#include <stddef.h>

enum {
	LUGE_CALLTREE_SLOTS = 1 << 20, /* of the size of a node */
	LUGE_CALLTREE_DEPTH = 1 << 20,
	LUGE_CALLTREE_BUCKETS = 1 << 16,
};

struct luge_open_call {
	uint64_t ticks; /* at its entry */
	uint32_t id;
	uint32_t position;
	uint32_t slot; /* of its node */
};

/* Reserve this much address space, blank. Only what is used gets touched. */
struct luge_calltree_memory {
	struct luge_profile_node slots[LUGE_CALLTREE_SLOTS];
	uint32_t buckets[LUGE_CALLTREE_BUCKETS];
	struct luge_open_call calls[LUGE_CALLTREE_DEPTH];
};

struct luge_calltree {
	struct luge_calltree_memory *memory;
	/* Nodes go in the slots from `next_slot` up to `end_slot`. When those are used up, `grow`
	 * is asked to move them on, if there is one. It is sled code, and so is `ended`. */
	uint32_t next_slot;
	uint32_t end_slot;
	void (*grow)(struct luge_calltree *tree);
	/* If set, called for each call that ends with an exit. */
	void (*ended)(struct luge_calltree *tree, uint32_t id, uint64_t ticks);
	/* If set, these are kept up to date: the number of nodes since `grow` last gave slots, and
	 * the number of the node that the thread is in. */
	uint32_t *part_count;
	uint32_t *current;

	uint32_t count;
	uint32_t root_slot;
	uint32_t depth;
	uint64_t last_ticks;
	uint64_t paused; /* ticks that are charged to nobody */
};

/* Makes the root, once the fields above `count` are set and the rest is zero. */
void luge_calltree_init(struct luge_calltree *tree);

/* `position` falls with the depth of the stack, and is the same at a call's entry and exit. Returns
 * how many events there was no room for. */
unsigned luge_calltree_add(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
			   uint32_t position, uint64_t ticks);

/* Forgets the open calls, for another thread to go on with the tree. */
static inline void luge_calltree_unwind(struct luge_calltree *tree)
{
	tree->depth = 0;
}

#endif
