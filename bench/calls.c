/* usage: calls ROUNDS THREADS. A call-dense loop: each thread makes 8 events a round, and the
 * slowest thread's time is printed, in nanoseconds. */
#include "stopwatch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((xray_never_instrument, no_instrument_function))

enum { MAX_THREADS = 16 };

static long rounds;

TRACED long leaf(long x)
{
	__asm__ volatile("" : "+r"(x));
	return x + 1;
}

TRACED long branch(long x)
{
	return leaf(x) + 1;
}

TRACED long trunk(long x)
{
	return branch(x) ^ leaf(x);
}

UNTRACED static void *loop(void *elapsed)
{
	const long start = stopwatch_ns();

	for (long i = 0; i < rounds; i++)
		trunk(i);
	*(long *)elapsed = stopwatch_ns() - start;
	return NULL;
}

UNTRACED int main(int argc, char **argv)
{
	const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t threads[MAX_THREADS];
	long elapsed[MAX_THREADS], slowest = 0;

	if (count < 1 || count > MAX_THREADS)
		return 2;
	rounds = strtol(argv[1], NULL, 10);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, loop, &elapsed[i]))
			return 1;
	for (long i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		slowest = elapsed[i] > slowest ? elapsed[i] : slowest;
	}
	printf("%ld\n", slowest);
	return 0;
}
