/* The open calls of the fibers that a thread has switched away from, by the positions of their
 * stacks. All of it is sled code.
 *
 * A signal handler may leave a change half done, by longjmp. The fibers are then forgotten. */
#ifndef LUGE_RUNTIME_STORE_WAITING_FIBERS_H
#define LUGE_RUNTIME_STORE_WAITING_FIBERS_H

#include "runtime/store/open_call.h"

/* Known by their slot, and 0 is none. A fiber is known by that of its outermost call. */
struct luge_waiting_call {
	struct luge_open_call call; /* `ticks` is how long it has run */
	uint32_t next;              /* its callee, or the next free slot */
	/* The rest is a fiber's. They form a treap, ordered by position. */
	uint32_t lower;
	uint32_t higher;
	uint32_t depth;
	uint32_t top;    /* the position of its innermost call */
	bool is_certain; /* if not, these may be calls that were unwound below a large frame */
};

enum luge_waiting_state { LUGE_WAITING_VOID, LUGE_WAITING_CHANGING, LUGE_WAITING_SOUND };

/* All zero to begin with. The owner supplies `slots`, and may move them to a larger array. */
struct luge_waiting_fibers {
	struct luge_waiting_call *slots;
	uint32_t room;
	uint32_t used;  /* the highest slot that has been */
	uint32_t count; /* of calls */
	uint32_t first_free;
	uint32_t root;
	enum luge_waiting_state state;
};

static inline void luge_waiting_forget(struct luge_waiting_fibers *fibers)
{
	fibers->state = LUGE_WAITING_VOID;
}

static inline bool luge_waiting_has_room(const struct luge_waiting_fibers *fibers, uint32_t depth)
{
	return (fibers->state == LUGE_WAITING_SOUND ? fibers->count : 0) + depth < fibers->room;
}

/* Adds a fiber with these calls, the outermost first, in place of any whose stack they have taken
 * over. There must be room. */
void luge_waiting_add(struct luge_waiting_fibers *fibers, const struct luge_open_call *calls,
		      uint32_t depth, uint64_t now, bool is_certain);

/* The fiber whose outermost call is the nearest at or above the position, or NULL. */
const struct luge_waiting_call *luge_waiting_find(const struct luge_waiting_fibers *fibers,
						  uint32_t position);

/* Whether the fiber has such a call. */
bool luge_waiting_has_call(const struct luge_waiting_fibers *fibers,
			   const struct luge_waiting_call *fiber, uint32_t id, uint32_t position);

/* Removes the fiber, and gives its calls to `calls` unless that is NULL. */
void luge_waiting_take(struct luge_waiting_fibers *fibers, const struct luge_waiting_call *fiber,
		       struct luge_open_call *calls, uint64_t now);

#endif
