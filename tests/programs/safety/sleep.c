/* Sleeps for 100 ms, and prints how long that took as seen from inside the call and from outside.
 */
#include "clock.h"
#include "scenario.h"

LEAF(first_event)

TRACED long nap(void)
{
	const long start = now_ns();

	usleep(100000);
	return now_ns() - start;
}

SCENARIO(nap)
{
	call(first_event, 1);

	const long start = now_ns();
	const long inside = nap();

	dprintf(1, "slept %ld %ld\n", inside, now_ns() - start);
	if (arguments[0])
		raise(SIGKILL);
}
