/* A lock for work on the side stack, which may not take the runtime lock. Its holder must be
 * guarded, so that no signal handler can come to wait for its own thread. */
#ifndef LUGE_RUNTIME_BASE_SPIN_LOCK_H
#define LUGE_RUNTIME_BASE_SPIN_LOCK_H

#include "runtime/base/contract.h"
#include "runtime/base/guard.h"

#include <time.h>

enum { LUGE_NAP_NS = 20000 };

/* Unlike yielding, this lets a thread of any priority run. */
static inline void luge_nap(void)
{
	if (luge_os_may(LUGE_CALLS_STORE))
		nanosleep(&(struct timespec){ .tv_nsec = LUGE_NAP_NS }, NULL);
}

static inline void luge_spin_lock(_Atomic bool *lock)
{
	LUGE_ASSERT(luge_is_guarded());
	for (unsigned tries = 1; *lock || atomic_exchange(lock, true); tries++)
		if (tries % 1024 == 0)
			luge_nap();
}

static inline void luge_spin_unlock(_Atomic bool *lock)
{
	*lock = false;
}

#endif
