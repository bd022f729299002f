#ifndef SAFETY_TIMER_H
#define SAFETY_TIMER_H

#include "check.h"

#include <sys/time.h>

HELPER void set_timer(void (*handler)(int), int flags, long first_us, long period_us)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART | flags };
	const struct itimerval times = { .it_interval = { 0, period_us },
					 .it_value = { 0, first_us } };

	CHECK(!sigaction(SIGALRM, &action, NULL));
	CHECK(!setitimer(ITIMER_REAL, &times, NULL));
}

/* Where a signal takes longer than the period, nothing but the handler runs from here on. So the
 * handler must stop the timer in the end. */
HELPER void start_timer(void (*handler)(int), int flags, long microseconds)
{
	set_timer(handler, flags, microseconds, microseconds);
}

HELPER void signal_once(void (*handler)(int), long microseconds)
{
	set_timer(handler, 0, microseconds, 0);
}

HELPER void stop_timer(void)
{
	set_timer(SIG_IGN, 0, 0, 0);
}

#endif
