/* Clocks, in nanoseconds. */
#ifndef LUGE_COMMON_CLOCK_H
#define LUGE_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t luge_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline uint64_t luge_posix_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return luge_timespec_ns(now);
}

/* The clock that the runtime and the command must agree on. Implemented for each OS. */
uint64_t luge_monotonic_ns(void);

#endif
