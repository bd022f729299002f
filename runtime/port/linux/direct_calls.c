/* The system calls of direct.h. Each does what the C library's function of that name does, but is
 * no cancellation point. On 64-bit Linux the library's structures are the kernel's. */
#include "abi_port.h"
#include "runtime/port/linux/direct_strings.h"
#include "runtime/port/linux/vdso.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

enum { HIGHEST_ERROR = 4095, SIGNAL_SET_SIZE = 8 };

static long fail(int error)
{
	errno = error;
	return -1;
}

static long with_errno(long result)
{
	return result < 0 && result >= -HIGHEST_ERROR ? fail((int)-result) : result;
}

#define SIX_WORDS(a, b, c, d, e, f, ...) \
	(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define RAW(name, ...) luge_system_call(SYS_##name, SIX_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))
#define CALL(name, ...) with_errno(RAW(name, __VA_ARGS__))

/* Callers know these by the C library's declarations. */
/* NOLINTBEGIN(misc-use-internal-linkage,bugprone-macro-parentheses) */
#define DIRECT(type, name, parameters)      \
	type luge_direct_##name parameters; \
	type luge_direct_##name parameters

#define PASS(type, name, parameters, ...)       \
	DIRECT(type, name, parameters)          \
	{                                       \
		return (type)CALL(__VA_ARGS__); \
	}

/* clang-format off */
PASS(int, close, (int fd), close, fd)
PASS(ssize_t, read, (int fd, void *bytes, size_t size), read, fd, bytes, size)
PASS(ssize_t, write, (int fd, const void *bytes, size_t size), write, fd, bytes, size)
PASS(ssize_t, pread, (int fd, void *bytes, size_t size, off_t at), pread64, fd, bytes, size, at)
PASS(ssize_t, pwrite, (int fd, const void *bytes, size_t size, off_t at),
     pwrite64, fd, bytes, size, at)
PASS(ssize_t, pwritev, (int fd, const void *parts, int count, off_t at),
     pwritev, fd, parts, count, at)
PASS(int, fallocate, (int fd, int mode, off_t at, off_t size), fallocate, fd, mode, at, size)
PASS(int, ftruncate, (int fd, off_t size), ftruncate, fd, size)
PASS(int, flock, (int fd, int operation), flock, fd, operation)
PASS(int, fstat, (int fd, void *status), fstat, fd, status)
PASS(int, fstatfs, (int fd, void *status), fstatfs, fd, status)
PASS(int, stat, (const char *path, void *status), newfstatat, AT_FDCWD, path, status)
PASS(int, lstat, (const char *path, void *status),
     newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)

/* Where the kernel still has the older calls, they are what a program's seccomp filter allows. */
#ifdef SYS_readlink
PASS(ssize_t, readlink, (const char *path, char *text, size_t size), readlink, path, text, size)
PASS(int, rename, (const char *from, const char *to), rename, from, to)
PASS(int, link, (const char *from, const char *to), link, from, to)
PASS(int, unlink, (const char *path), unlink, path)
PASS(int, poll, (struct pollfd *waits, nfds_t count, int ms), poll, waits, count, ms)
#else
PASS(ssize_t, readlink, (const char *path, char *text, size_t size),
     readlinkat, AT_FDCWD, path, text, size)
PASS(int, rename, (const char *from, const char *to), renameat, AT_FDCWD, from, AT_FDCWD, to)
PASS(int, link, (const char *from, const char *to), linkat, AT_FDCWD, from, AT_FDCWD, to)
PASS(int, unlink, (const char *path), unlinkat, AT_FDCWD, path)

DIRECT(int, poll, (struct pollfd *waits, nfds_t count, int ms))
{
	struct timespec limit = { ms / 1000, ms % 1000 * 1000000L };

	return (int)CALL(ppoll, waits, count, ms < 0 ? NULL : &limit);
}
#endif

PASS(void *, mmap, (void *pages, size_t size, int protection, int flags, int fd, off_t at),
     mmap, pages, size, protection, flags, fd, at)
PASS(int, munmap, (void *pages, size_t size), munmap, pages, size)
PASS(int, mprotect, (void *pages, size_t size, int protection), mprotect, pages, size, protection)
PASS(int, madvise, (void *pages, size_t size, int advice), madvise, pages, size, advice)
PASS(int, munlock, (const void *pages, size_t size), munlock, pages, size)

PASS(int, socket, (int domain, int type, int protocol), socket, domain, type, protocol)
PASS(int, bind, (int fd, const void *name, unsigned size), bind, fd, name, size)
PASS(int, connect, (int fd, const void *name, unsigned size), connect, fd, name, size)
PASS(int, listen, (int fd, int backlog), listen, fd, backlog)
PASS(int, accept4, (int fd, void *name, unsigned *size, int flags), accept4, fd, name, size, flags)
PASS(int, shutdown, (int fd, int how), shutdown, fd, how)
PASS(int, getsockopt, (int fd, int level, int option, void *value, unsigned *size),
     getsockopt, fd, level, option, value, size)
/* musl pads some lengths in a message and its control data. The caller must have zeroed that. */
PASS(ssize_t, sendmsg, (int fd, const void *message, int flags), sendmsg, fd, message, flags)
PASS(ssize_t, recvmsg, (int fd, void *message, int flags), recvmsg, fd, message, flags)

PASS(pid_t, getpid, (void), getpid, 0)
PASS(pid_t, getppid, (void), getppid, 0)
PASS(uid_t, geteuid, (void), geteuid, 0)
PASS(int, getrlimit, (int resource, void *limit), prlimit64, 0, resource, NULL, limit)
PASS(int, kill, (pid_t pid, int signal), kill, pid, signal)
PASS(int, sigpending, (sigset_t *set), rt_sigpending, set, SIGNAL_SET_SIZE)
PASS(int, sigaltstack, (const stack_t *stack, stack_t *old), sigaltstack, stack, old)
PASS(int, sched_yield, (void), sched_yield, 0)
PASS(int, nanosleep, (const struct timespec *length, struct timespec *left),
     clock_nanosleep, CLOCK_MONOTONIC, 0, length, left)
/* clang-format on */

/* Unlike the C library's, it would block that library's own signals too. */
DIRECT(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *old))
{
	return (int)-RAW(rt_sigprocmask, how, set, old, SIGNAL_SET_SIZE);
}

DIRECT(int, sigwait, (const sigset_t *set, int *signal))
{
	long result;

	do
		result = RAW(rt_sigtimedwait, set, NULL, NULL, SIGNAL_SET_SIZE);
	while (result == -EINTR);
	if (result < 0)
		return (int)-result;
	*signal = (int)result;
	return 0;
}

DIRECT(int, usleep, (unsigned us))
{
	return luge_direct_nanosleep(&(struct timespec){ us / 1000000, us % 1000000 * 1000L },
				     NULL);
}

DIRECT(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
	return (int)with_errno(luge_vdso_clock_gettime ? luge_vdso_clock_gettime(clock, now)
						       : RAW(clock_gettime, clock, now));
}

DIRECT(int, open, (const char *path, int flags, ...))
{
	const bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	va_list rest;

	va_start(rest, flags);

	const mode_t mode = creates ? va_arg(rest, mode_t) : 0;

	va_end(rest);
	return (int)CALL(openat, AT_FDCWD, path, flags, mode);
}

DIRECT(void *, mremap, (void *pages, size_t size, size_t new_size, int flags, ...))
{
	enum { WITH_ADDRESS = 2 | 4 }; /* MREMAP_FIXED and MREMAP_DONTUNMAP */
	va_list rest;

	va_start(rest, flags);

	const void *target = flags & WITH_ADDRESS ? va_arg(rest, void *) : NULL;

	va_end(rest);
	return (void *)CALL(mremap, pages, size, new_size, flags, target);
}

/* Here and in the next, the kernel ignores the words that the caller did not pass. */
DIRECT(int, fcntl, (int fd, int command, ...))
{
	va_list rest;

	va_start(rest, command);

	const long argument = va_arg(rest, long);

	va_end(rest);
	return (int)CALL(fcntl, fd, command, argument);
}

DIRECT(long, syscall, (long number, ...))
{
	long words[6];
	va_list rest;

	va_start(rest, number);
	for (size_t i = 0; i < sizeof words / sizeof *words; i++)
		words[i] = va_arg(rest, long);
	va_end(rest);
	return with_errno(luge_system_call(number, words[0], words[1], words[2], words[3], words[4],
					   words[5]));
}

/* For a folder outside the process's root, the kernel gives a text that is no path. */
DIRECT(char *, getcwd, (char *path, size_t size))
{
	return CALL(getcwd, path, size) < 0 || (*path != '/' && fail(ENOENT)) ? NULL : path;
}

DIRECT(int, gethostname, (char *name, size_t size))
{
	struct utsname system;

	/* For an initialiser, the compiler would call the C library's. */
	luge_direct_memset(&system, 0, sizeof system);
	if (CALL(uname, &system))
		return -1;
	for (size_t i = 0; i < size; i++)
		if (!(name[i] = system.nodename[i]))
			return 0;
	return (int)fail(ENAMETOOLONG);
}

DIRECT(int, getentropy, (void *bytes, size_t size))
{
	return CALL(getrandom, bytes, size) == (long)size ? 0 : -1;
}

static uint64_t unlikely_number(void)
{
	struct timespec now = { 0 };
	uint64_t number = 0;

	if (!luge_direct_getentropy(&number, sizeof number))
		return number;
	luge_direct_clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_nsec;
}

/* The pattern must end in XXXXXX. */
DIRECT(int, mkostemp, (char *pattern, int flags))
{
	static const char letters[] =
		"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
	enum { LETTERS = sizeof letters - 1, PLACES = 6, MOST_TRIES = 100 };
	char *end = pattern + luge_direct_strlen(pattern);

	if (end - pattern < PLACES)
		return (int)fail(EINVAL);
	for (int tries = 1;; tries++) {
		uint64_t number = unlikely_number();

		for (char *place = end - PLACES; place < end; place++, number /= LETTERS)
			*place = letters[number % LETTERS];

		const int fd = luge_direct_open(pattern, flags | O_RDWR | O_CREAT | O_EXCL, 0600);

		if (fd >= 0 || errno != EEXIST || tries == MOST_TRIES)
			return fd;
	}
}
/* NOLINTEND(misc-use-internal-linkage,bugprone-macro-parentheses) */
