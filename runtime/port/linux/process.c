/* os.h for Linux: the process, its clock and its files. */
#include "common/clock.h"
#include "runtime/port/cpu.h"
#include "runtime/port/linux/libc.h"
#include "runtime/port/linux/proc_file.h"
#include "runtime/port/linux/vdso.h"
#include "runtime/port/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

_Thread_local struct luge_local luge_thread_local;
intptr_t luge_errno_distance;

/* A blocked fault kills. setuid() sends the C library's signal to every thread, and waits until
 * each has handled it. */
#define BIT(signal) (1ULL << ((signal) - 1))
#define ALL_SIGNALS_BUT(set_id_signal)                                                          \
	~(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGTRAP) | BIT(SIGSYS) | \
	  BIT(set_id_signal))

enum { GLIBC_SET_ID_SIGNAL = 33, MUSL_SET_ID_SIGNAL = 34 };

uint64_t luge_signals_to_block = ALL_SIGNALS_BUT(GLIBC_SET_ID_SIGNAL);

int luge_os_init(intptr_t *local_offset)
{
	if (luge_libc_is_musl())
		luge_signals_to_block = ALL_SIGNALS_BUT(MUSL_SET_ID_SIGNAL);
	if (!luge_libc_gave_static_tls())
		return -ENOEXEC;
	luge_vdso_init();
	luge_errno_distance = (intptr_t)&errno - (intptr_t)&luge_thread_local;
	*local_offset = (intptr_t)&luge_thread_local - (intptr_t)__builtin_thread_pointer();
	return 0;
}

bool luge_os_is_privileged(void)
{
	return getauxval(AT_SECURE);
}

char **luge_os_environment(void)
{
	return environ;
}

size_t luge_os_command_line(char *text, size_t size)
{
	const size_t got = luge_read_proc_file("/proc/self/cmdline", text, size);

	return got && text[got - 1] ? got + 1 : got;
}

/* The kernel compares the cores' counters, and takes one that has misbehaved off this list. */
bool luge_os_counter_is_trusted(void)
{
	char sources[256];

	if (!luge_read_proc_file(
		    "/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
		    sizeof sources))
		return luge_cpu_counter_is_steady();
	return !strncmp(sources, "tsc ", 4) || strstr(sources, " tsc ") ||
	       strstr(sources, "arch_sys_counter");
}

uint64_t luge_os_coarse_ns(void)
{
	struct timespec now = { 0 };

	if (luge_vdso_clock_gettime)
		luge_vdso_clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return luge_timespec_ns(now);
}

uint32_t luge_os_process_id(void)
{
	return luge_os_may(LUGE_CALLS_IDS) ? (uint32_t)getpid() : luge_permits_known_process_id();
}

void luge_os_forked(void)
{
	luge_permits_forked();
}

void luge_os_wipe_on_fork(void *pages, size_t size)
{
	madvise(pages, size, MADV_WIPEONFORK);
}

void luge_os_unlock_pages(void *pages, size_t size)
{
	munlock(pages, size);
}

uint64_t luge_os_pid_namespace(void)
{
	struct stat status;

	return !luge_os_may(LUGE_CALLS_STORE) || stat("/proc/self/ns/pid", &status) ? 0
										    : status.st_ino;
}

/* Writing to blocks that are already allocated skips the file system's work for each of them. */
void luge_os_expect_writes(int fd, uint64_t offset, uint64_t size)
{
	fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}
