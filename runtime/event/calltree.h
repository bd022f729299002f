/* One thread's call tree, updated at each event: the heart of `profile` and of LLVM's profiling
 * mode. Fit to run straight from a sled, and from a signal handler.
 *
 * All of it lies in one range of memory and is linked by offsets, so that the range may be blanked
 * under a thread that is still using it. */
#ifndef LUGE_RUNTIME_EVENT_CALLTREE_H
#define LUGE_RUNTIME_EVENT_CALLTREE_H

#include "common/format.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
	LUGE_CALLTREE_SLOTS = 1 << 20, /* of the size of a node */
	LUGE_CALLTREE_DEPTH = 1 << 20,
	LUGE_CALLTREE_BUCKETS = 1 << 16,
	LUGE_CALLTREE_QUEUE = 1 << 22,
};

struct luge_calltree_event {
	uint64_t ticks;
	uint32_t id;
	uint32_t position;
	uint32_t kind; /* enum luge_kind */
	uint32_t slot; /* of its node, once an entry has become an open call */
};

/* Reserve this much address space, blank. Only what is used gets touched. */
struct luge_calltree_memory {
	struct luge_profile_node slots[LUGE_CALLTREE_SLOTS];
	uint32_t buckets[LUGE_CALLTREE_BUCKETS];
	struct luge_calltree_event calls[LUGE_CALLTREE_DEPTH];
	struct luge_calltree_event queue[LUGE_CALLTREE_QUEUE];
};

struct luge_calltree {
	struct luge_calltree_memory *memory;
	/* Nodes go in the slots from `next_slot` up to `end_slot`. When those are used up, `grow`
	 * is asked to move them on, if there is one. */
	uint32_t next_slot;
	uint32_t end_slot;
	void (*grow)(struct luge_calltree *tree);
	/* If set, called for each call that ends with an exit. */
	void (*ended)(struct luge_calltree *tree, uint32_t id, uint64_t ticks);
	/* If set, these are kept up to date: nodes since the last growth, and the current node. */
	uint32_t *part_count;
	uint32_t *current;

	uint32_t count;
	uint32_t root_slot;
	uint32_t depth;
	uint64_t last_ticks;
	uint64_t paused;                /* ticks that are charged to nobody */
	_Atomic uint32_t busy_position; /* of the event being handled, or 0 */
	_Atomic uint32_t queued;        /* events of signal handlers that cut in on it */
};

/* Makes the root, once the fields above `count` are set and the rest is zero. */
void luge_calltree_plant(struct luge_calltree *tree);

/* `position` falls with the depth of the stack, and is the same at a call's entry and exit. Returns
 * how many events there was no room for. */
unsigned luge_calltree_add(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
			   uint32_t position, uint64_t ticks);

/* The same, for a caller that itself keeps signal handlers from cutting in. */
unsigned luge_calltree_apply(struct luge_calltree *tree, enum luge_kind kind, uint32_t id,
			     uint32_t position, uint64_t ticks);

/* Ends the open calls, for another thread to go on with the tree. */
void luge_calltree_unwind(struct luge_calltree *tree);

#endif
