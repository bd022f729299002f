/* Sleeps for 100 ms, and prints how long that took as seen from inside the call and from outside.
 */
#include "scenario.h"

#include <time.h>

UNTRACED static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

LEAF(first_event)

TRACED long nap(void)
{
	const long start = now();

	usleep(100000);
	return now() - start;
}

SCENARIO(nap)
{
	call(first_event, 1);

	const long start = now();
	const long inside = nap();

	dprintf(1, "slept %ld %ld\n", inside, now() - start);
	if (arguments[0])
		raise(SIGKILL);
}
