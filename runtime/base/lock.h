/* The runtime lock, which covers patching, starting and stopping. It may be taken again by its
 * holder. An event never takes it, nor does anything on the side stack.
 *
 * Its holder may take the dynamic linker's list (luge_images_hold), but not the lock that dlopen
 * and dlsym take, and may not start a thread: dlopen calls us with that lock held. */
#ifndef LUGE_RUNTIME_BASE_LOCK_H
#define LUGE_RUNTIME_BASE_LOCK_H

#include "runtime/base/guard.h"

struct luge_lock_hold {
	struct luge_guard guard;
	bool is_nested;
};

/* Enters the guard, then takes the lock. */
void luge_lock(struct luge_lock_hold *hold);
void luge_unlock(struct luge_lock_hold *hold);

/* By the calling thread. */
bool luge_lock_is_held(void);

/* In the child of a fork: frees the lock if one of the threads that are gone had it. */
void luge_lock_forked(void);

#endif
