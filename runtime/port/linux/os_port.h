/* The inline part of os.h for Linux. */
#ifndef LUGE_RUNTIME_PORT_LINUX_OS_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_OS_PORT_H

#include "abi_port.h"
#include "runtime/port/hot.h"
#include "runtime/port/linux/permits.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* In static TLS, which every thread has from its start: nothing is allocated on first use. */
extern _Thread_local struct luge_local luge_thread_local __attribute__((visibility("hidden")));

/* errno is in static TLS too, this far from ours. */
extern intptr_t luge_errno_distance __attribute__((visibility("hidden")));

extern uint64_t luge_signals_to_block __attribute__((visibility("hidden")));

static inline struct luge_local *luge_os_local(void)
{
	return &luge_thread_local;
}

static inline volatile int *luge_os_errno(void)
{
	return (int *)((uintptr_t)&luge_thread_local + (uintptr_t)luge_errno_distance);
}

typedef struct {
	uint64_t mask;
	uint32_t ticket; /* the runtime makes its system calls while signals are blocked */
	bool are_blocked;
} luge_signals;

static inline void luge_os_block_signals(luge_signals *before)
{
	*before = (luge_signals){ 0 };
	if (!luge_os_may(LUGE_CALLS_SIGNALS))
		return;
	before->ticket = luge_permits_enter();
	before->are_blocked = luge_os_may(LUGE_CALLS_SIGNALS);
	if (before->are_blocked)
		luge_system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&luge_signals_to_block,
				 (long)&before->mask, sizeof before->mask, 0, 0);
	else
		luge_permits_leave(before->ticket);
}

static inline void luge_os_restore_signals(const luge_signals *before)
{
	if (!before->are_blocked)
		return;
	luge_system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&before->mask, 0,
			 sizeof before->mask, 0, 0);
	luge_permits_leave(before->ticket);
}

static inline void *luge_os_allocate(size_t size)
{
	if (!luge_os_may(LUGE_CALLS_STORE))
		return NULL;

	const long pages = luge_system_call(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return pages < 0 ? NULL : (void *)pages;
}

#endif
