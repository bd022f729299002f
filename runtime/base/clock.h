/* The clock that stamps events: the CPU's counter, or the monotonic clock where that cannot be
 * trusted. One serves the whole process, and the whole run. */
#ifndef LUGE_RUNTIME_BASE_CLOCK_H
#define LUGE_RUNTIME_BASE_CLOCK_H

#include "common/format.h"
#include "runtime/port/cpu.h"
#include "runtime/port/os.h"

/* What stands in for a clock that a sandbox has taken away. */
enum luge_clock_estimate {
	LUGE_ESTIMATE_NONE,
	LUGE_ESTIMATE_FROM_COUNTER, /* nanoseconds are worked out from ticks */
	LUGE_ESTIMATE_COARSE,       /* both come from luge_os_coarse_ns() */
};

struct luge_clock {
	enum luge_clock_source source;
	struct luge_clock_pair first;       /* taken when the source was settled */
	_Atomic double steady_ticks_per_ns; /* the last rate that no jump had spoilt, or 0 */
	_Atomic uint64_t checked_ticks;     /* the pair that luge_clock_has_jumped() goes by */
	_Atomic uint64_t checked_ns;

	_Atomic enum luge_clock_estimate estimate;
	/* Estimates go on from the last true reading, at the rate that was seen until then. */
	struct luge_clock_pair last;
	double ticks_per_ns;
	enum luge_clock_source true_source;
};

extern struct luge_clock luge_clock __attribute__((visibility("hidden")));

/* By LUGE_CLOCK, or else by what the OS says of the counter. */
void luge_clock_choose(void);

/* For a process that joins a run, before it has stamped anything. */
void luge_clock_adopt(enum luge_clock_source source);

/* From now on the OS is not asked for the time, nor the CPU unless `has_counter`. Ticks keep their
 * length. The sleds must be switched again if that changes `source`. Needs the runtime lock. */
void luge_clock_begin_estimating(bool has_counter);
void luge_clock_end_estimating(void);

/* For luge_clock_ticks(), which calls it with every register saved. */
void luge_clock_read_monotonic(uint64_t *ticks);

/* Sled code. */
static inline uint64_t luge_clock_ticks(void)
{
	uint64_t ns = 0;

	if (luge_clock.source == LUGE_CLOCK_COUNTER)
		return luge_cpu_counter();
	if (LUGE_OS_CALLS_KEEP_VECTORS && !luge_clock.estimate)
		return luge_os_monotonic_ns();
	luge_cpu_call_saving_all((uintptr_t)&ns, 0, 0, (luge_callee *)luge_clock_read_monotonic);
	return ns;
}

struct luge_clock_pair luge_clock_pair(void);

/* Measured since luge_clock_choose(), so it is the more exact the later it is asked for, until the
 * counter jumps. */
double luge_clock_ticks_per_ns(void);

/* Whether the counter and the monotonic clock have parted, as in a suspend, since any thread last
 * asked. */
bool luge_clock_has_jumped(void);

#endif
