/* A lightly loaded server: short work between sleeps. Prints the nanoseconds of that work. */
#include "stopwatch.h"

#include <stdio.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

enum { BURSTS = 1000, BURST_NS = 100000 };

TRACED static void work(void)
{
	for (volatile int i = 0; i < 2000; i++)
		continue;
}

TRACED static void rest(int us)
{
	usleep((useconds_t)us);
	__asm__ volatile(""); /* or the sleep would be a tail call */
}

int main(void)
{
	long worked = 0;

	for (int i = 0; i < BURSTS; i++) {
		const long since = stopwatch_ns();

		while (stopwatch_ns() - since < BURST_NS)
			work();
		worked += stopwatch_ns() - since;
		rest(1000 + i * 613 % 2000);
	}
	printf("%ld\n", worked);
	return 0;
}
