/* The monotonic clock, which the runtime and the command must agree on. */
#ifndef LUGE_COMMON_CLOCK_H
#define LUGE_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t luge_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Implemented for each OS. */
uint64_t luge_monotonic_ns(void);

#endif
