#include "usage.h"

#include "shim.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RUSAGE_INFO_V4 = 4, TEXT_SIZE = 512 };

/* Its times are in the Mach clock's units. Runnable time includes the time on a CPU. */
struct rusage_info_v4 {
	uint8_t uuid[16];
	uint64_t user_time, system_time;
	uint64_t counters[32];
	uint64_t runnable_time;
};

/* Leaves the text empty if the thread has just ended. */
static void read_fact(const struct thread *thread, const char *name, char text[TEXT_SIZE])
{
	char path[TEXT_SIZE];

	snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread->tid, name);
	memset(text, 0, TEXT_SIZE);

	const int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file >= 0) {
		(void)!read(file, text, TEXT_SIZE - 1);
		close(file);
	}
}

/* This is how Linux numbers the CPU clock of a thread. */
uint64_t thread_cpu_ns(const struct thread *thread)
{
	struct timespec time = { 0 };

	clock_gettime((clockid_t)(~(unsigned)thread->tid << 3 | 6), &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool thread_is_runnable(const struct thread *thread)
{
	char text[TEXT_SIZE];

	read_fact(thread, "stat", text);
	return strstr(text, ") R ");
}

/* Darwin's sums keep what threads had when they ended, so these do. */
SHIM(int, proc_pid_rusage, int pid, int flavor, struct rusage_info_v4 *info)
{
	uint64_t ran_ns = 0;
	uint64_t queued_ns = 0;

	if (pid != getpid() || flavor != RUSAGE_INFO_V4)
		die("unknown proc_pid_rusage %d", flavor);
	for (struct thread *thread = threads; thread < threads + MOST_THREADS; thread++) {
		char text[TEXT_SIZE] = "";
		char *rest;

		if (thread->is_alive && thread->tid)
			read_fact(thread, "schedstat", text);
		if (*text) {
			thread->ran_ns = strtoull(text, &rest, 10);
			thread->queued_ns = strtoull(rest, NULL, 10);
		}
		ran_ns += thread->ran_ns;
		queued_ns += thread->queued_ns;
	}
	*info = (struct rusage_info_v4){ .user_time = mach_units(ran_ns),
					 .runnable_time = mach_units(ran_ns + queued_ns) };
	return 0;
}
