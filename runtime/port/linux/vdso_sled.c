#include "runtime/port/linux/vdso.h"

#include "common/clock.h"
#include "runtime/port/os.h"

uint64_t luge_os_monotonic_ns(void)
{
	struct timespec now = { 0 };

	if (luge_vdso_clock_gettime)
		luge_vdso_clock_gettime(CLOCK_MONOTONIC, &now);
	else
		luge_system_call(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0, 0, 0, 0);
	return luge_timespec_ns(now);
}
