/* The inline part of os.h for Darwin. */
#ifndef LUGE_RUNTIME_PORT_DARWIN_OS_PORT_H
#define LUGE_RUNTIME_PORT_DARWIN_OS_PORT_H

#include "abi_port.h"
#include "runtime/port/calls.h"
#include "runtime/port/hot.h"

#include <mach/mach.h>
#include <signal.h>
#include <sys/mman.h>

/* System calls are not a stable interface here, so they go through the C library. */
#define LUGE_OS_CALLS_KEEP_VECTORS false

/* The slot in which the system keeps the address of errno. */
enum { LUGE_ERRNO_SLOT = 1 };

/* Of struct luge_local from luge_thread_anchor(): see thread_state.c. */
extern uintptr_t luge_local_distance __attribute__((visibility("hidden")));

static inline struct luge_local *luge_os_local(void)
{
	return (struct luge_local *)(luge_thread_anchor() + luge_local_distance);
}

static inline volatile int *luge_os_errno(void)
{
	return (int *)luge_thread_slot(LUGE_ERRNO_SLOT);
}

/* The runtime does not hear of a sandbox here. */
static inline bool luge_os_may(unsigned calls)
{
	(void)calls;
	return true;
}

static inline bool luge_os_all_may(unsigned calls)
{
	return luge_os_may(calls);
}

typedef sigset_t luge_signals;

/* None of the calls below sets errno. */

static inline void luge_os_block_signals(luge_signals *before)
{
	/* A blocked fault kills. */
	static const luge_signals blocked =
		~(luge_signals)(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) |
				sigmask(SIGFPE) | sigmask(SIGTRAP) | sigmask(SIGSYS));

	pthread_sigmask(SIG_BLOCK, &blocked, before);
}

static inline void luge_os_restore_signals(const luge_signals *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

static inline void *luge_os_allocate(size_t size)
{
	vm_address_t pages = 0;

	if (vm_allocate(mach_task_self(), &pages, size, VM_FLAGS_ANYWHERE) != KERN_SUCCESS)
		return NULL;
	return (void *)pages;
}

#endif
