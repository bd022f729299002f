#include "common/clock.h"

#include <time.h>

uint64_t luge_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return luge_timespec_ns(now);
}
