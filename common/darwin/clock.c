#include "common/clock.h"

#include "common/darwin/mach_time.h"

/* The Mach clock: Darwin's CLOCK_MONOTONIC moves in whole microseconds. */
uint64_t luge_monotonic_ns(void)
{
	return luge_mach_ns(mach_absolute_time());
}
