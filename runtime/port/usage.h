/* How long a thread has been off the CPU, and why, by means that need no rights. Implemented for
 * each OS. */
#ifndef LUGE_RUNTIME_PORT_USAGE_H
#define LUGE_RUNTIME_PORT_USAGE_H

#include <stdbool.h>
#include <stdint.h>

/* A thread's counts since it began. All zero is none yet. */
struct luge_usage {
	uint64_t wall_ns;
	uint64_t cpu_ns;
	/* What tells the two ways of waiting apart, as of the last wait. The OS's own. */
	uint64_t blocking;
	uint64_t preemption;
};

struct luge_wait {
	uint64_t wall_ns; /* the time that was looked at; 0 if nothing could be measured */
	uint64_t blocked_ns;
	uint64_t preempted_ns;
	bool is_estimate; /* only the sum of those two is measured */
	/* Of the time that it ran, what is due to the latest sample: see record/waits.h. */
	uint64_t sampled_ns;
};

/* For the calling thread, since `*usage`, which it brings up to date. `*wait` starts zeroed. It is
 * async-signal-safe, and with LUGE_OS_CALLS_KEEP_VECTORS it is sled code. */
void luge_os_measure_wait(struct luge_usage *usage, struct luge_wait *wait);

/* The same for any thread of this process. It is slower, and must be guarded. */
struct luge_wait luge_os_measure_thread(uint32_t tid, struct luge_usage usage);

/* For those two: moves `*usage` on, and gives the time off the CPU, or 0 if that is too short to
 * have been a switch. */
static inline uint64_t luge_usage_advance(struct luge_usage *usage, uint64_t cpu_ns,
					  uint64_t wall_ns, struct luge_wait *wait)
{
	enum { SHORTEST_SWITCH_NS = 2000 };
	const bool is_later = usage->wall_ns && wall_ns > usage->wall_ns && cpu_ns >= usage->cpu_ns;
	const uint64_t ran = cpu_ns - usage->cpu_ns;

	wait->wall_ns = is_later ? wall_ns - usage->wall_ns : 0;
	usage->wall_ns = wall_ns;
	usage->cpu_ns = cpu_ns;
	return is_later && wait->wall_ns > ran + SHORTEST_SWITCH_NS ? wait->wall_ns - ran : 0;
}

#endif
