/* The inline part of os.h for Linux. */
#ifndef LUGE_RUNTIME_PORT_LINUX_OS_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_OS_PORT_H

#include "abi_port.h"
#include "runtime/port/hot.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* In static TLS, which every thread has from its start: nothing is allocated on first use. */
extern _Thread_local struct luge_local luge_thread_local
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/* errno is in static TLS too, this far from ours. */
extern intptr_t luge_errno_distance __attribute__((visibility("hidden")));

static inline struct luge_local *luge_os_local(void)
{
	return &luge_thread_local;
}

static inline volatile int *luge_os_errno(void)
{
	return (int *)((uintptr_t)&luge_thread_local + (uintptr_t)luge_errno_distance);
}

typedef uint64_t luge_signals;

static inline void luge_os_block_signals(luge_signals *before)
{
	/* A blocked fault kills. Signal 33 is how the C library changes every thread's user. */
	static const luge_signals blocked =
		~(1ULL << (SIGSEGV - 1) | 1ULL << (SIGBUS - 1) | 1ULL << (SIGILL - 1) |
		  1ULL << (SIGFPE - 1) | 1ULL << (SIGTRAP - 1) | 1ULL << (SIGSYS - 1) | 1ULL << 32);

	luge_system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&blocked, (long)before,
			 sizeof blocked, 0, 0);
}

static inline void luge_os_restore_signals(const luge_signals *before)
{
	luge_system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)before, 0, sizeof *before, 0, 0);
}

static inline void *luge_os_allocate(size_t size)
{
	const long pages = luge_system_call(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return pages < 0 ? NULL : (void *)pages;
}

#endif
