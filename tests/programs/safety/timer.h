#ifndef SAFETY_TIMER_H
#define SAFETY_TIMER_H

#include "check.h"

#include <sys/time.h>

HELPER void start_timer(void (*handler)(int), int flags, long microseconds)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART | flags };
	const struct itimerval period = { { 0, microseconds }, { 0, microseconds } };

	CHECK(!sigaction(SIGALRM, &action, NULL));
	CHECK(!setitimer(ITIMER_REAL, &period, NULL));
}

HELPER void stop_timer(void)
{
	start_timer(SIG_IGN, 0, 0);
}

#endif
