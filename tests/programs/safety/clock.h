/* A program reads this clock inside a call and around it. However slow or busy the machine is, the
 * call's traced duration must then lie between the two. */
#ifndef SAFETY_CLOCK_H
#define SAFETY_CLOCK_H

#include <time.h>

__attribute__((xray_never_instrument, unused)) static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
