/* What a thread's events have shown about its fibers.
 *
 * A fiber's first call can look just like a callee or a signal handler. Only when a call that has
 * left the stack returns is it certain that stacks were switched, and until then nothing is
 * guessed. So a walker's first walk of a thread learns whether there are fibers. If so, a second
 * learns which functions take part, and the later ones know that from the start. */
#ifndef LUGE_READER_CALLS_FIBERS_H
#define LUGE_READER_CALLS_FIBERS_H

#include "common/fiber_stack.h"
#include "reader/base/hash_map.h"

enum fiber_role {
	FIBER_ROOT = 1,   /* a fiber's outermost call */
	FIBER_SWITCH = 2, /* the innermost call where the thread went to another stack */
	/* It has several exits with no entry, as when fibers come from other threads. */
	FIBER_STRAY = 4,
	FIBER_OUTERMOST = 8, /* a root that has had no traced call under it */
};

/* All zero is nothing. */
struct fibers {
	struct hash_map roles; /* by id */
	struct luge_fiber_spacing spacing;
	bool exist;
	bool were_expected; /* an earlier walk has shown that they exist */
	bool is_settled;    /* a walk has reached the end, and nothing more is learnt */
};

static inline bool fibers_give_role(const struct fibers *fibers, uint32_t id, enum fiber_role role)
{
	return fibers->exist && hash_map_get(&fibers->roles, id) & role;
}

static inline void fibers_learn_role(struct pool *pool, struct fibers *fibers, uint32_t id,
				     enum fiber_role role)
{
	if (fibers->is_settled)
		return;
	hash_map_set(pool, &fibers->roles, id, hash_map_get(&fibers->roles, id) | role);
}

static inline void fibers_learn_existence(struct fibers *fibers)
{
	fibers->exist |= !fibers->is_settled;
}

#endif
