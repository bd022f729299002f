#include "common/clock.h"

#include <time.h>

uint64_t luge_monotonic_ns(void)
{
	return luge_posix_clock_ns(CLOCK_MONOTONIC);
}
