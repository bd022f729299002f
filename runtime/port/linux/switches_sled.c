/* usage.h for Linux: the calling thread. */
#include "runtime/port/linux/switches.h"

#include "common/clock.h"
#include "runtime/port/os.h"

#include <sys/resource.h>

enum {
	USUAL_SLICE_NS = 3000000,
	SHORTEST_THEFT_NS = 50000, /* less may be an interrupt */
};

static uint64_t lesser(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* With no switch at all, it was the host of a virtual machine that took the CPU. With both kinds,
 * each preemption is taken to last as long as the thread ran for it, as with one rival. */
void luge_split_wait(struct luge_usage *usage, uint64_t blocks, uint64_t preemptions,
		     uint64_t off_ns, struct luge_wait *wait)
{
	const uint64_t new_blocks = blocks - usage->blocking;
	const uint64_t new_preemptions = preemptions - usage->preemption;
	const uint64_t ran_ns = wait->wall_ns - off_ns;

	usage->blocking = blocks;
	usage->preemption = preemptions;
	if (!new_blocks) {
		if (new_preemptions || (ran_ns && off_ns >= SHORTEST_THEFT_NS))
			wait->preempted_ns = off_ns;
		return;
	}
	if (off_ns && new_preemptions && new_blocks + new_preemptions) {
		wait->preempted_ns = lesser(
			ran_ns, new_preemptions * lesser(USUAL_SLICE_NS,
							 off_ns / (new_blocks + new_preemptions)));
		wait->is_estimate = true;
	}
	wait->blocked_ns = off_ns - wait->preempted_ns;
}

/* The CPU time is read first: the kernel often preempts a thread as it returns from that call, and
 * the wait then counts at once. */
static void measure(struct luge_usage *usage, struct luge_wait *wait)
{
	struct timespec cpu = { 0 };
	struct rusage counts;

	if (luge_system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&cpu, 0, 0, 0, 0))
		return;

	const uint64_t off_ns =
		luge_usage_advance(usage, luge_timespec_ns(cpu), luge_os_monotonic_ns(), wait);

	counts.ru_nvcsw = counts.ru_nivcsw = 0;
	if ((off_ns || !wait->wall_ns) &&
	    !luge_system_call(SYS_getrusage, RUSAGE_THREAD, (long)&counts, 0, 0, 0, 0))
		luge_split_wait(usage, (uint64_t)counts.ru_nvcsw, (uint64_t)counts.ru_nivcsw,
				off_ns, wait);
}

void luge_os_measure_wait(struct luge_usage *usage, struct luge_wait *wait)
{
	const uint32_t ticket = luge_permits_enter();

	if (luge_os_may(LUGE_CALLS_WAITS))
		measure(usage, wait);
	luge_permits_leave(ticket);
}
