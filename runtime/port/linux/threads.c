/* os.h for Linux: threads. */
#include "runtime/port/linux/libc.h"
#include "runtime/port/linux/proc_file.h"
#include "runtime/port/linux/system_calls.h"
#include "runtime/port/os.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

/* glibc keeps this many keys' values in the thread itself, and callocs room for the rest. musl
 * keeps them all. */
enum { KEYS_IN_THREAD = 32 };

/* prctl() itself is hooked, so direct.h has no version of it. */
static long control_thread(int option, long argument)
{
	return luge_system_call(SYS_prctl, option, argument, 0, 0, 0, 0);
}

uint32_t luge_os_thread_id(void)
{
	return luge_os_may(LUGE_CALLS_IDS) ? (uint32_t)syscall(SYS_gettid)
					   : luge_permits_known_thread_id();
}

/* The kernel puts the program's path above the main stack, and the C library a thread's descriptor
 * above its own. */
uintptr_t luge_os_stack_top(void)
{
	return luge_os_thread_id() == luge_os_process_id() ? getauxval(AT_EXECFN)
							   : (uintptr_t)pthread_self();
}

bool luge_os_thread_is_alive(uint32_t tid)
{
	return !luge_os_may(LUGE_CALLS_STORE) || !syscall(SYS_tgkill, getpid(), tid, 0) ||
	       errno != ESRCH;
}

/* A first thread that has called pthread_exit() stays, as a zombie, and is still counted. */
bool luge_os_only_threads_left(const _Atomic unsigned *own)
{
	enum { FIELDS_FROM_STATE_TO_THREADS = 17 };
	const unsigned own_before = *own;
	char status[512];

	/* A zombie has no working folder. This takes no descriptor from under the program. */
	if (readlink("/proc/self/cwd", status, 1) > 0)
		return false;
	luge_read_proc_file("/proc/self/stat", status, sizeof status);

	const char *field = strrchr(status, ')');

	if (!field || strncmp(field, ") Z", 3) != 0)
		return false;
	for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_THREADS; i++)
		field = strchr(field + 1, ' ');
	return field && *own == own_before && strtoul(field, NULL, 10) == own_before + 1;
}

void luge_os_wait(_Atomic uint32_t *word, uint64_t ns)
{
	const struct timespec limit = { (time_t)(ns / 1000000000), (long)(ns % 1000000000) };

	luge_system_call(SYS_futex, (long)word, FUTEX_WAIT_PRIVATE, 0, (long)&limit, 0, 0);
}

void luge_os_wake(_Atomic uint32_t *word)
{
	luge_system_call(SYS_futex, (long)word, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0);
}

static bool expects_filter;

void luge_expect_filter(void)
{
	expects_filter = true;
}

/* The slack is in nanoseconds, and 0 would mean the default. Since Linux 6.12 a thread that asks
 * for a shorter slice than the running one has takes the CPU as it wakes, and needs no rights for
 * that. Under any seccomp filter it does not ask: systemd's common ~@resources would kill the
 * program. */
void luge_os_wait_precisely(void)
{
	enum { SHORTEST_SLICE_NS = 100000 };
	/* The kernel's struct sched_attr, which the C library may lack. */
	struct {
		uint32_t size;
		uint32_t policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime;
		uint64_t deadline;
		uint64_t period;
	} attributes = { 0 };

	control_thread(PR_SET_TIMERSLACK, 1);
	if (expects_filter || control_thread(PR_GET_SECCOMP, 0) ||
	    syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void luge_os_thread_name(uint32_t tid, char name[LUGE_THREAD_NAME_SIZE])
{
	char found[LUGE_THREAD_NAME_SIZE] = { 0 };
	char path[64];

	if (!luge_os_may(LUGE_CALLS_STORE))
		return;
	if (tid == luge_os_thread_id()) {
		control_thread(PR_GET_NAME, (long)found);
	} else {
		snprintf(path, sizeof path, "/proc/self/task/%u/comm", tid);

		const size_t size = luge_read_proc_file(path, found, sizeof found);

		if (!size)
			return;
		found[size - 1] = '\0';
	}
	memcpy(name, found, sizeof found);
}

void luge_os_name_this_thread(const char *name)
{
	control_thread(PR_SET_NAME, (long)name);
}

bool luge_os_key_is_preallocated(pthread_key_t key)
{
	return luge_libc_is_musl() || key < KEYS_IN_THREAD;
}
