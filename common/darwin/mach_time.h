/* The unit in which Darwin's kernel counts time. */
#ifndef LUGE_COMMON_DARWIN_MACH_TIME_H
#define LUGE_COMMON_DARWIN_MACH_TIME_H

#include <mach/mach_time.h>

/* The C library keeps the timebase after the first call. Dividing first keeps the product within 64
 * bits. */
static inline uint64_t luge_mach_ns(uint64_t ticks)
{
	mach_timebase_info_data_t base = { 1, 1 };

	mach_timebase_info(&base);
	return ticks / base.denom * base.numer + ticks % base.denom * base.numer / base.denom;
}

#endif
