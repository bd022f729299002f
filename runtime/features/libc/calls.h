/* The C library's calls that `libc` traces. docs/causes.md lists them too. */
#ifndef LUGE_RUNTIME_FEATURES_LIBC_CALLS_H
#define LUGE_RUNTIME_FEATURES_LIBC_CALLS_H

#include "runtime/registry/module.h"

/* Each has its name, which argument gives its descriptor, and what it returns. A new one goes at
 * the end or anywhere else, since a trace carries the names. */
/* clang-format off */
#define LUGE_PLAIN_LIBC_CALLS(X) \
	X(open, NO_FD, INT) X(openat, NO_FD, INT) X(creat, NO_FD, INT) X(close, FD_1, INT) \
	X(read, FD_1, LONG) X(write, FD_1, LONG) X(pread, FD_1, LONG) X(pwrite, FD_1, LONG) \
	X(readv, FD_1, LONG) X(writev, FD_1, LONG) X(preadv, FD_1, LONG) X(pwritev, FD_1, LONG) \
	X(sendfile, FD_1, LONG) X(splice, FD_1, LONG) X(copy_file_range, FD_1, LONG) \
	X(stat, NO_FD, INT) X(lstat, NO_FD, INT) X(statx, NO_FD, INT) X(rename, NO_FD, INT) \
	X(unlink, NO_FD, INT) X(mkdir, NO_FD, INT) X(ftruncate, FD_1, INT) \
	X(fallocate, FD_1, INT) X(posix_fallocate, FD_1, CODE) \
	X(flock, FD_1, INT) X(lockf, FD_1, INT) \
	X(fopen, NO_FD, OPENED) X(fclose, FILE_1, INT) X(fflush, FILE_1, INT) \
	X(fread, FILE_4, LONG) X(fwrite, FILE_4, LONG) X(fgets, FILE_3, POINTER) \
	X(getline, FILE_3, LONG) X(getdelim, FILE_4, LONG) \
	X(fsync, FD_1, INT) X(fdatasync, FD_1, INT) X(sync, NO_FD, NOTHING) X(syncfs, FD_1, INT) \
	X(sync_file_range, FD_1, INT) X(msync, NO_FD, INT) \
	X(connect, FD_1, INT) X(accept, FD_1, INT) X(accept4, FD_1, INT) \
	X(send, FD_1, LONG) X(sendto, FD_1, LONG) X(sendmsg, FD_1, LONG) X(sendmmsg, FD_1, INT) \
	X(recv, FD_1, LONG) X(recvfrom, FD_1, LONG) X(recvmsg, FD_1, LONG) X(recvmmsg, FD_1, INT) \
	X(poll, NO_FD, INT) X(ppoll, NO_FD, INT) X(select, NO_FD, INT) X(pselect, NO_FD, INT) \
	X(epoll_wait, FD_1, INT) X(epoll_pwait, FD_1, INT) X(epoll_pwait2, FD_1, INT) \
	X(sleep, NO_FD, CODE) X(usleep, NO_FD, INT) X(nanosleep, NO_FD, INT) \
	X(clock_nanosleep, NO_FD, CODE) X(thrd_sleep, NO_FD, CODE) X(sched_yield, NO_FD, INT) \
	X(pause, NO_FD, INT) X(sigsuspend, NO_FD, INT) X(sigwait, NO_FD, CODE) \
	X(sigwaitinfo, NO_FD, INT) X(sigtimedwait, NO_FD, INT) \
	X(pthread_cond_wait, NO_FD, CODE) X(pthread_cond_timedwait, NO_FD, CODE) \
	X(pthread_cond_clockwait, NO_FD, CODE) X(pthread_barrier_wait, NO_FD, CODE) \
	X(cnd_wait, NO_FD, CODE) X(cnd_timedwait, NO_FD, CODE) \
	X(pthread_create, NO_FD, CODE) X(pthread_join, NO_FD, CODE) X(thrd_join, NO_FD, CODE) \
	X(fork, NO_FD, INT) X(wait, NO_FD, INT) X(waitpid, NO_FD, INT) X(wait4, NO_FD, INT) \
	X(waitid, NO_FD, INT) X(system, NO_FD, INT) X(popen, NO_FD, OPENED) \
	X(pclose, FILE_1, INT) X(posix_spawn, NO_FD, CODE) X(posix_spawnp, NO_FD, CODE) \
	X(mmap, FD_5, POINTER) X(munmap, NO_FD, INT) X(mremap, NO_FD, POINTER) \
	X(mprotect, NO_FD, INT) X(madvise, NO_FD, INT) X(mlock, NO_FD, INT) \
	X(getaddrinfo, NO_FD, CODE) X(gethostbyname, NO_FD, POINTER) \
	X(gethostbyname_r, NO_FD, CODE) X(gethostbyaddr, NO_FD, POINTER)

/* These have wrappers of their own. Most are calls only if there is a wait. */
#define LUGE_SPECIAL_LIBC_CALLS(X) \
	X(pthread_mutex_lock, NO_FD, CODE) X(pthread_mutex_timedlock, NO_FD, CODE) \
	X(pthread_mutex_clocklock, NO_FD, CODE) X(pthread_mutex_unlock, NO_FD, CODE) \
	X(mtx_lock, NO_FD, CODE) \
	X(pthread_rwlock_rdlock, NO_FD, CODE) X(pthread_rwlock_wrlock, NO_FD, CODE) \
	X(pthread_rwlock_timedrdlock, NO_FD, CODE) X(pthread_rwlock_timedwrlock, NO_FD, CODE) \
	X(pthread_rwlock_clockrdlock, NO_FD, CODE) X(pthread_rwlock_clockwrlock, NO_FD, CODE) \
	X(sem_wait, NO_FD, INT) X(sem_timedwait, NO_FD, INT) X(sem_clockwait, NO_FD, INT) \
	X(fcntl, FD_1, INT) X(futex_wait, NO_FD, LONG) X(futex_wake, NO_FD, LONG) \
	X(getnameinfo, NO_FD, CODE)
/* clang-format on */

#define LUGE_LIBC_CALLS(X) LUGE_PLAIN_LIBC_CALLS(X) LUGE_SPECIAL_LIBC_CALLS(X)

#define LUGE_LIBC_ENUMERATOR(name, ...) LUGE_LIBC_##name,

/* A call's id is this and LUGE_ID_FIRST_LIBC. */
enum luge_libc_call { LUGE_LIBC_CALLS(LUGE_LIBC_ENUMERATOR) LUGE_LIBC_COUNT };

_Static_assert(LUGE_ID_FIRST_LIBC + LUGE_LIBC_COUNT <= 1 << LUGE_ID_GRANULE_BITS,
	       "the ids lie in the granule that no module has");

/* Who wants each, as for a function with sleds. */
extern struct luge_use luge_libc_uses[LUGE_LIBC_COUNT] __attribute__((visibility("hidden")));

#endif
