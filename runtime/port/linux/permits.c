#include "runtime/port/linux/permits.h"

#include "abi_port.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A thread that was cancelled inside a stretch never leaves it, so the wait has an end. */
enum { NAP_US = 100, MOST_NAPS = 20000, SPINS_IN_A_NAP = 100000 };

struct luge_permits luge_permits;
_Thread_local struct luge_thread_permits luge_thread_permits;

bool luge_os_all_may(unsigned calls)
{
	return luge_os_may(calls) && !(calls & luge_permits.refused_to_new);
}

static void await_stretches(bool may_sleep)
{
	const _Atomic uint32_t *earlier = &luge_permits.stretches[luge_permits.turn++ & 1];

	for (int naps = 0; *earlier && naps < MOST_NAPS; naps++) {
		if (may_sleep)
			usleep(NAP_US);
		for (int i = 0; !may_sleep && *earlier && i < SPINS_IN_A_NAP; i++)
			continue;
	}
}

static unsigned refuse_to_child(unsigned calls)
{
	struct luge_thread_permits *own = &luge_thread_permits;
	const unsigned added = calls & ~own->refused_to_child;

	if (!own->refused_to_child)
		own->child_id = (uint32_t)luge_system_call(
			SYS_set_tid_address, (long)&own->refused_to_child, 0, 0, 0, 0, 0);
	own->refused_to_child |= calls;
	return added;
}

struct luge_refusals luge_permits_refuse(unsigned calls, enum luge_permit_scope scope)
{
	const bool may_sleep = luge_os_may(LUGE_CALLS_STORE);
	struct luge_refusals added = { 0 };

	if (scope == LUGE_FOR_VFORK_CHILD)
		return (struct luge_refusals){ .vfork_child = refuse_to_child(calls) };
	if (luge_os_may(LUGE_CALLS_IDS))
		luge_permits.process_id = (uint32_t)getpid();
	added.new_threads = calls & ~atomic_fetch_or(&luge_permits.refused_to_new, calls);
	if (scope == LUGE_FOR_NEW_THREADS)
		return added;
	added.this_thread = calls & ~luge_thread_permits.refused;
	luge_thread_permits.refused |= calls;
	if (scope == LUGE_FOR_ALL_THREADS) {
		added.all_threads = calls & ~atomic_fetch_or(&luge_permits.refused_to_all, calls);
		await_stretches(may_sleep);
	}
	return added;
}

void luge_permits_restore(struct luge_refusals added)
{
	luge_permits.refused_to_new &= ~added.new_threads;
	luge_permits.refused_to_all &= ~added.all_threads;
	luge_thread_permits.refused &= ~added.this_thread;
	luge_thread_permits.refused_to_child &= ~added.vfork_child;
}

uint32_t luge_permits_known_process_id(void)
{
	const struct luge_thread_permits *own = &luge_thread_permits;

	return own->refused_to_child ? own->child_id : luge_permits.process_id;
}

/* The C library knows the id, and the kernel's number for a thread's clock is made from it. */
uint32_t luge_permits_known_thread_id(void)
{
	enum { CLOCK_KIND_BITS = 3 };
	const struct luge_thread_permits *own = &luge_thread_permits;
	clockid_t clock = -1;

	if (own->refused_to_child)
		return own->child_id;
	pthread_getcpuclockid(pthread_self(), &clock);
	return ~(uint32_t)clock >> CLOCK_KIND_BITS;
}

void luge_permits_forked(void)
{
	luge_permits.forks++;
	luge_permits.stretches[0] = luge_permits.stretches[1] = 0;
	/* The filters of the parent's other threads do not come along. */
	luge_os_may(0);
	luge_permits.refused_to_new = luge_thread_permits.refused | luge_permits.refused_to_all;
	if (luge_permits.refused_to_new)
		luge_permits.process_id = luge_permits_known_thread_id();
}
