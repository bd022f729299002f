#include "runtime/features/libc/wrappers.h"

#include "jump_port.h"
#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/features/libc/linux/futex.h"
#include "runtime/port/linux/dynamic.h"
#include "runtime/port/linux/exits.h"
#include "runtime/port/linux/imports.h"
#include "runtime/port/linux/libc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <time.h>

/* clang-format off */
/* Other symbols for a call, with its first arguments. */
#define ALIASES(X) \
	X(open64, open) X(__open_2, open) X(__open64_2, open) X(openat64, openat) \
	X(__openat_2, openat) X(__openat64_2, openat) X(creat64, creat) X(__read_chk, read) \
	X(pread64, pread) X(__pread_chk, pread) X(__pread64_chk, pread) X(pwrite64, pwrite) \
	X(preadv64, preadv) X(preadv2, preadv) X(preadv64v2, preadv) X(pwritev64, pwritev) \
	X(pwritev2, pwritev) X(pwritev64v2, pwritev) X(sendfile64, sendfile) X(stat64, stat) \
	X(lstat64, lstat) X(ftruncate64, ftruncate) X(fallocate64, fallocate) \
	X(posix_fallocate64, posix_fallocate) X(lockf64, lockf) X(fopen64, fopen) \
	X(__getdelim, getdelim) X(__recv_chk, recv) X(__recvfrom_chk, recvfrom) \
	X(__poll_chk, poll) X(__ppoll_chk, ppoll) X(mmap64, mmap)

/* A lock, what takes it without waiting, and which argument is its deadline, from 0. */
#define LOCKS(X) \
	X(pthread_mutex_lock, pthread_mutex_trylock, 0) \
	X(pthread_mutex_timedlock, pthread_mutex_trylock, 1) \
	X(pthread_mutex_clocklock, pthread_mutex_trylock, 2) \
	X(mtx_lock, mtx_trylock, 0) \
	X(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, 0) \
	X(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, 1) \
	X(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, 2) \
	X(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, 0) \
	X(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, 1) \
	X(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, 2)
#define SEMAPHORES(X) X(sem_wait, 0) X(sem_timedwait, 1) X(sem_clockwait, 2)

/* What the wrappers call besides. */
#define HELPERS(X) \
	X(pthread_mutex_trylock) X(mtx_trylock) X(pthread_rwlock_tryrdlock) \
	X(pthread_rwlock_trywrlock) X(sem_trywait) X(pthread_testcancel)

#define WRAPPED(X) \
	LUGE_PLAIN_LIBC_CALLS(X) ALIASES(X) LOCKS(X) SEMAPHORES(X) X(fcntl, ) X(fcntl64, ) \
	X(getnameinfo, )
/* clang-format on */

/* direct.h makes a macro of it. */
#undef syscall

#define FIELD(symbol, ...) luge_libc_function *real_##symbol;
#define HELPER_FIELD(symbol) FIELD(symbol, )

/* NULL for one that this C library lacks. */
static struct {
	WRAPPED(FIELD)
	FIELD(pthread_mutex_unlock, )
	FIELD(syscall, )
	HELPERS(HELPER_FIELD)
} volatile library;

luge_libc_function *volatile luge_futex_wrapper;

/* For use in a wrapper itself. */
#define REQUEST(name, function, ...)                     \
	{ .call = (name),                                \
	  .real = (function),                            \
	  .words = { a, b, c, d, e, f, __VA_ARGS__ },    \
	  .stack_pointer = LUGE_CALLERS_STACK_POINTER(), \
	  .return_address = (uintptr_t)__builtin_return_address(0) }

#define DEFINE_ALIAS(symbol, name)                                                                 \
	static long wrap_##symbol(LUGE_WORDS)                                                      \
	{                                                                                          \
		return luge_libc_trace(&(struct luge_libc_request)REQUEST(LUGE_LIBC_##name,        \
									  library.real_##symbol)); \
	}
#define DEFINE_PLAIN(name, ...) DEFINE_ALIAS(name, name)
LUGE_PLAIN_LIBC_CALLS(DEFINE_PLAIN)
ALIASES(DEFINE_ALIAS)

#define DEFINE_FCNTL(symbol)                                                                       \
	static long wrap_##symbol(LUGE_WORDS)                                                      \
	{                                                                                          \
		if ((int)b != F_SETLKW && (int)b != F_OFD_SETLKW)                                  \
			return library.real_##symbol(a, b, c, d, e, f, 0);                         \
		return luge_libc_trace(&(struct luge_libc_request)REQUEST(LUGE_LIBC_fcntl,         \
									  library.real_##symbol)); \
	}
DEFINE_FCNTL(fcntl)
DEFINE_FCNTL(fcntl64)

static long wrap_getnameinfo(LUGE_WORDS, long g)
{
	return luge_libc_trace(&(struct luge_libc_request)REQUEST(LUGE_LIBC_getnameinfo,
								  library.real_getnameinfo, g));
}

static int call_with(luge_libc_function *function, long word)
{
	return ((int (*)(long))(luge_callee *)function)(word);
}

/* The C library may refuse a bad deadline even if it need not wait. A clock comes before it. */
static inline bool has_good_deadline(int which, long second, long third)
{
	const struct timespec *deadline = (const void *)(which == 1 ? second : third);

	if (which == 2 && (int)second != CLOCK_REALTIME && (int)second != CLOCK_MONOTONIC)
		return false;
	return !which || (deadline && (unsigned long)deadline->tv_nsec < 1000000000);
}

/* The words of glibc's mutex: not 0 while it is held, the holder's tid, and flags. */
enum { MUTEX_STATE = 0, MUTEX_HOLDER = 2, MUTEX_KIND = 4, MUTEX_IS_ROBUST = 16 };

static bool is_glibc;

static inline bool is_glibc_mutex(enum luge_libc_call call)
{
	return call >= LUGE_LIBC_pthread_mutex_lock && call <= LUGE_LIBC_mtx_lock && is_glibc;
}

/* An attempt would leave one that is past recovery locked for good. */
static inline bool is_robust(enum luge_libc_call call, long lock)
{
	return is_glibc_mutex(call) && ((const uint32_t *)lock)[MUTEX_KIND] & MUTEX_IS_ROBUST;
}

static long wait_for_lock(struct luge_libc_request *request)
{
	const long *words = request->words;
	const volatile uint32_t *mutex = (const void *)words[0];

	if (is_robust(request->call, words[0]) && !mutex[MUTEX_STATE])
		return request->real(words[0], words[1], words[2], 0, 0, 0, 0);
	request->lock = (uintptr_t)mutex;
	if (is_glibc_mutex(request->call))
		request->holder = mutex[MUTEX_HOLDER];
	return luge_libc_trace(request);
}

enum { THRD_BUSY = 1 };

/* Whatever else the attempt returns, such as EOWNERDEAD, the call itself would have. */
#define DEFINE_LOCK(name, attempt, deadline)                                                   \
	static long wrap_##name(LUGE_WORDS)                                                    \
	{                                                                                      \
		const int busy = LUGE_LIBC_##name == LUGE_LIBC_mtx_lock ? THRD_BUSY : EBUSY;   \
		const int result =                                                             \
			has_good_deadline(deadline, b, c) && !is_robust(LUGE_LIBC_##name, a)   \
				? call_with(library.real_##attempt, a)                         \
				: busy;                                                        \
                                                                                               \
		if (__builtin_expect(result != busy, 1))                                       \
			return result;                                                         \
		return wait_for_lock(&(struct luge_libc_request)REQUEST(LUGE_LIBC_##name,      \
									library.real_##name)); \
	}
LOCKS(DEFINE_LOCK)

/* Waiting for a semaphore is a cancellation point even if it need not wait. */
static bool has_taken_semaphore(long semaphore, bool is_cancellation_point)
{
	const int saved_errno = errno;

	if (is_cancellation_point)
		call_with(library.real_pthread_testcancel, 0);

	const bool is_taken = !call_with(library.real_sem_trywait, semaphore);

	errno = saved_errno;
	return is_taken;
}

/* glibc's sem_clockwait() is one only while it waits. */
#define DEFINE_SEMAPHORE(name, deadline)                                                         \
	static long wrap_##name(LUGE_WORDS)                                                      \
	{                                                                                        \
		if (has_good_deadline(deadline, b, c) && has_taken_semaphore(a, (deadline) < 2)) \
			return 0;                                                                \
		return wait_for_lock(&(struct luge_libc_request)REQUEST(LUGE_LIBC_##name,        \
									library.real_##name));   \
	}
SEMAPHORES(DEFINE_SEMAPHORE)

/* musl does not note who has a mutex, so the holder says so as it lets go. The third word counts
 * the waiters. */
static long wrap_pthread_mutex_unlock(LUGE_WORDS)
{
	if (!((const volatile uint32_t *)a)[2])
		return call_with(library.real_pthread_mutex_unlock, a);

	struct luge_libc_request request =
		REQUEST(LUGE_LIBC_pthread_mutex_unlock, library.real_pthread_mutex_unlock);

	request.lock = (uintptr_t)a;
	request.is_released = true;
	return luge_libc_trace(&request);
}

static long wrap_futex(LUGE_WORDS, long g)
{
	const int operation = (int)c & FUTEX_CMD_MASK;
	const bool wakes = operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET;

	if (!wakes && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
		return library.real_syscall(a, b, c, d, e, f, g);

	struct luge_libc_request request = REQUEST(
		wakes ? LUGE_LIBC_futex_wake : LUGE_LIBC_futex_wait, library.real_syscall, g);

	request.lock = (uintptr_t)b;
	request.is_released = wakes;
	return luge_libc_trace(&request);
}

#define IMPORT(symbol, ...) \
	{ #symbol, (luge_callee *)wrap_##symbol, (luge_callee *volatile *)&library.real_##symbol },

/* The first is only for musl. */
static const struct luge_import imports[] = { IMPORT(pthread_mutex_unlock, ) WRAPPED(IMPORT) };

enum { IMPORT_COUNT = sizeof imports / sizeof *imports };

#define FIND_HELPER(symbol)     \
	library.real_##symbol = \
		(luge_libc_function *)luge_dynamic_find_unreplaced_function(#symbol);

/* An attempt stands in for the call, so both must be the C library's own. */
#define CHECK_LOCK(name, attempt, ...)                                                \
	if (!library.real_##attempt || !luge_dynamic_find_unreplaced_function(#name)) \
		library.real_##name = NULL;
#define CHECK_SEMAPHORE(name, ...) \
	CHECK_LOCK(name, sem_trywait, ) CHECK_LOCK(name, pthread_testcancel, )

/* musl has no symbol versions, to tell a function that replaces one of these from one that only has
 * its name. A call that exits.h has hooked already goes on to that hook. */
static void find_real_functions(void)
{
	is_glibc = !luge_libc_is_musl();
	for (size_t i = is_glibc; i < IMPORT_COUNT; i++) {
		const char *name = imports[i].name;
		luge_callee *hook = luge_hook_of_spawner(name);
		luge_callee *real = is_glibc ? luge_dynamic_find_libc_function(name)
					     : luge_dynamic_find_unreplaced_function(name);

		*imports[i].real = real && hook ? hook : real;
	}
	HELPERS(FIND_HELPER)
	LOCKS(CHECK_LOCK)
	SEMAPHORES(CHECK_SEMAPHORE)
	library.real_syscall = (luge_libc_function *)luge_dynamic_find_libc_function("syscall");
	luge_libc_fileno = (int (*)(FILE *))luge_dynamic_find_libc_function("fileno_unlocked");
}

bool luge_wrap_libc(bool on)
{
	static struct luge_imports_state state;

	LUGE_ASSERT(luge_lock_is_held());
	if (!on && !state.is_to_wrappers)
		return true;
	if (!luge_libc_fileno)
		find_real_functions();
	if (!luge_libc_fileno)
		return false;
	state.needs_glibc_version = is_glibc;
	luge_futex_wrapper = on ? wrap_futex : NULL;
	luge_imports_redirect(&state, imports, IMPORT_COUNT, on);
	return true;
}
