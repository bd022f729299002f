/* usage.h for Linux: another thread. */
#include "runtime/port/linux/switches.h"

#include "common/clock.h"
#include "runtime/port/linux/proc_file.h"
#include "runtime/port/os.h"

#include <stdio.h>
#include <stdlib.h>

/* The kernel's number for a thread's CPU clock has the id, inverted, above these bits. */
enum { THREAD_CPU_CLOCK = 6, CLOCK_KIND_BITS = 3 };

/* Reading the counts from /proc takes as long as a short wait does. */
enum { SHORTEST_WAIT_NS = 200000 };

/* Without /proc, or with so many CPUs that the counts are out of reach, it is taken to be blocked.
 */
struct luge_wait luge_os_measure_thread(uint32_t tid, struct luge_usage usage)
{
	static const char blocks_field[] = "\nvoluntary_ctxt_switches:";
	struct luge_wait wait = { 0 };
	struct timespec cpu;
	char text[4096];
	char path[64];
	char *rest;

	if (!luge_os_may(LUGE_CALLS_WAITS) ||
	    clock_gettime((clockid_t)(~tid << CLOCK_KIND_BITS | THREAD_CPU_CLOCK), &cpu))
		return wait;

	const uint64_t off_ns =
		luge_usage_advance(&usage, luge_timespec_ns(cpu), luge_os_monotonic_ns(), &wait);

	if (off_ns < SHORTEST_WAIT_NS)
		return wait;
	snprintf(path, sizeof path, "/proc/self/task/%u/status", tid);
	luge_read_proc_file(path, text, sizeof text);

	const char *field = strstr(text, blocks_field);
	const uint64_t blocks = field ? strtoull(field + strlen(blocks_field), &rest, 10) : 0;
	const char *next = field ? strchr(rest, ':') : NULL;

	if (next)
		luge_split_wait(&usage, blocks, strtoull(next + 1, NULL, 10), off_ns, &wait);
	else
		wait = (struct luge_wait){ .wall_ns = wait.wall_ns,
					   .blocked_ns = off_ns,
					   .is_estimate = true };
	return wait;
}
