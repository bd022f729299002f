/* The process itself, and its clocks. */
#include "shim.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
	DARWIN_RLIMIT_NOFILE = 8,
	DARWIN_CLOCK_PROCESS_CPUTIME = 12,
	DARWIN_CLOCK_THREAD_CPUTIME = 16
};
enum { DARWIN_SC_PAGESIZE = 29, DARWIN_SC_NPROCESSORS_ONLN = 58 };

static const uintptr_t stack_guard = 0x595e9fbd94fda700;

EXPORT(__stack_chk_guard, &stack_guard);
EXPORT(atexit, atexit);
EXPORT(pthread_atfork, pthread_atfork);

FORWARD(fork);
FORWARD(getentropy);
FORWARD(getpgid);
FORWARD(nanosleep);
FORWARD(usleep);

SHIM(char ***, _NSGetArgv, void)
{
	return &program_arguments;
}

SHIM(char ***, _NSGetEnviron, void)
{
	return &environ;
}

SHIM(int, issetugid, void)
{
	return 0;
}

SHIM(long, getrlimit, int resource, struct rlimit *limit)
{
	if (resource != RLIMIT_FSIZE && resource != DARWIN_RLIMIT_NOFILE)
		die("unknown limit %d", resource);
	return checked(getrlimit(resource == RLIMIT_FSIZE ? RLIMIT_FSIZE : RLIMIT_NOFILE, limit));
}

/* The constants and the layout are Linux's. Darwin's microseconds are the low half of their word.
 */
FORWARD(getrusage);

SHIM(size_t, sysconf, int name)
{
	if (name == DARWIN_SC_NPROCESSORS_ONLN)
		return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	if (name != DARWIN_SC_PAGESIZE)
		die("unknown sysconf %d", name);
	return cpu_page_size;
}

/* As on a Mac that is too old for SME. */
SHIM(int, sysctlbyname, const char *name)
{
	if (strcmp(name, "hw.optional.arm.FEAT_SME") != 0 &&
	    strcmp(name, "hw.optional.arm.FEAT_SME2") != 0)
		die("unknown sysctl %s", name);
	return failure(ENOENT);
}

/* Darwin's CLOCK_MONOTONIC is left out: it differs from the Mach clock, and is coarse. */
SHIM(long, clock_gettime, int clock, struct timespec *now)
{
	if (clock == DARWIN_CLOCK_THREAD_CPUTIME)
		return checked(clock_gettime(CLOCK_THREAD_CPUTIME_ID, now));
	if (clock != CLOCK_REALTIME && clock != DARWIN_CLOCK_PROCESS_CPUTIME)
		die("unknown clock %d", clock);
	return checked(clock_gettime(clock ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_REALTIME, now));
}

SHIM(uint64_t, mach_absolute_time, void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return mach_units((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

SHIM(int, mach_timebase_info, struct timebase *timebase)
{
	*timebase = cpu_timebase;
	return 0;
}
