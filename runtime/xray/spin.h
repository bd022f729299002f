/* A lock for work aside, which may not take the engine's. Its holder must be quiet, so no signal
 * handler can come to wait for its own thread. */
#ifndef LUGE_RUNTIME_XRAY_SPIN_H
#define LUGE_RUNTIME_XRAY_SPIN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum { LUGE_NAP_NS = 20000 };

/* Unlike yielding, this lets a thread of any priority run. */
static inline void luge_nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = LUGE_NAP_NS }, NULL);
}

static inline void luge_spin_lock(_Atomic bool *lock)
{
	for (unsigned tries = 1; *lock || atomic_exchange(lock, true); tries++)
		if (tries % 1024 == 0)
			luge_nap();
}

static inline void luge_spin_unlock(_Atomic bool *lock)
{
	*lock = false;
}

#endif
