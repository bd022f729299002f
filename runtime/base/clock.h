/* The clock that stamps events: the CPU's counter, or the monotonic clock where that cannot be
 * trusted. One serves the whole process, and the whole run. */
#ifndef LUGE_RUNTIME_BASE_CLOCK_H
#define LUGE_RUNTIME_BASE_CLOCK_H

#include "common/format.h"
#include "runtime/port/cpu.h"
#include "runtime/port/os.h"

struct luge_clock {
	enum luge_clock_source source;
	struct luge_clock_pair first; /* taken when the source was settled */
};

extern struct luge_clock luge_clock __attribute__((visibility("hidden")));

/* By LUGE_CLOCK, or else by what the OS says of the counter. */
void luge_clock_choose(void);

/* For a process that joins a run, before it has stamped anything. */
void luge_clock_adopt(enum luge_clock_source source);

/* For luge_clock_ticks(), which calls it with every register saved. */
void luge_clock_read_monotonic(uint64_t *ns);

/* Sled code. */
static inline uint64_t luge_clock_ticks(void)
{
	uint64_t ns = 0;

	if (luge_clock.source == LUGE_CLOCK_COUNTER)
		return luge_cpu_counter();
	if (LUGE_OS_CALLS_KEEP_VECTORS)
		return luge_os_monotonic_ns();
	luge_cpu_call_saving_all((uintptr_t)&ns, 0, 0, (luge_callee *)luge_clock_read_monotonic);
	return ns;
}

struct luge_clock_pair luge_clock_pair(void);

/* Measured since luge_clock_choose(), so it is the more exact the later it is asked for. */
double luge_clock_ticks_per_ns(void);

#endif
