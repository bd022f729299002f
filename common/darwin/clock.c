#include "common/clock.h"

#include <mach/mach_time.h>

/* The Mach clock: Darwin's CLOCK_MONOTONIC moves in whole microseconds. The C library keeps the
 * timebase after the first call. Dividing first keeps the product within 64 bits. */
uint64_t luge_monotonic_ns(void)
{
	const uint64_t ticks = mach_absolute_time();
	mach_timebase_info_data_t base = { 1, 1 };

	mach_timebase_info(&base);
	return ticks / base.denom * base.numer + ticks % base.denom * base.numer / base.denom;
}
