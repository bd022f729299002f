/* Tiny hot functions beside a rare one, for the budget and the profile. */
#include "recording/load.h"
#include "safety/timer.h"

#include <setjmp.h>
#include <time.h>

static long batches;

TRACED void batch(long (*function)(long))
{
	call(function, 20000);
	batches++;
}

HELPER void run_while(long (*function)(long), long (*watched)(long), bool patched)
{
	while (is_patched(watched) == patched)
		batch(function);
}

/* Each phase lasts until the runtime has adapted, so no speed is assumed. */
SCENARIO(adapts)
{
	run_while(parse, parse, true);
	CHECK(is_patched(lookup));
	run_while(lookup, lookup, true);
	while (!is_patched(parse))
		for (volatile int i = 0; i < 100000; i++)
			continue;
	EXPECT(batch, batches);
}

SCENARIO(until_throttled)
{
	run_while(parse, parse, true);
}

SCENARIO(protected)
{
	run_while(handle, lookup, true);
	for (int i = 0; i < 20; i++)
		batch(handle);
	EXPECT(parse, 20000 * batches);
}

/* At 10 ns each, events cost a two-hundredth of the CPU time. The snapshots take far more. */
SCENARIO(takes_snapshots)
{
	await_test();
	for (int round = 0; round < 200; round++) {
		for (const clock_t since = clock(); clock() - since < CLOCKS_PER_SEC / 250;)
			continue;
		call(parse, 1000);
		CHECK(round % 10 || !luge_snapshot("snapshot", 0));
	}
	EXPECT(parse, 200 * 1000);
}

SCENARIO(works_and_sleeps)
{
	await_test();
	call(parse, 50000);
	usleep(20000);
}

TRACED long fib(long n)
{
	const long sum = n < 2 ? n : fib(n - 1) + fib(n - 2);

	KEEP();
	return sum;
}

static jmp_buf back;
static volatile bool leaves = true;

TRACED void give_up(void)
{
	if (leaves)
		longjmp(back, 1);
}

TRACED void attempt(void)
{
	if (!setjmp(back))
		give_up();
	call(handle, 2);
}

HELPER void *work(void *count)
{
	for (intptr_t i = 0; i < (intptr_t)count; i++)
		CHECK(fib(12) == 144);
	return NULL;
}

SCENARIO(mixed)
{
	const intptr_t count = strtol(arguments[0], NULL, 10);

	for (intptr_t i = 0; i < count; i++) {
		attempt();
		join(spawn(work, (void *)3));
	}
	if (arguments[1])
		raise(SIGKILL);
}

enum { ALARMS = 500 };

static volatile sig_atomic_t alarms;

TRACED void on_alarm(int signal)
{
	(void)signal;
	alarms = (int)lookup(alarms);
	if (alarms == ALARMS)
		stop_timer();
}

SCENARIO(signals)
{
	long count = 0;

	start_timer(on_alarm, 0, 100);
	for (; alarms < ALARMS; count += 1000)
		call(parse, 1000);
	EXPECT(parse, count);
	EXPECT(on_alarm, alarms);
	EXPECT(lookup, alarms);
}

TRACED long left(long depth);
TRACED long right(long depth);

#define BRANCH(name)                                                             \
	long name(long depth)                                                    \
	{                                                                        \
		const long sum = depth ? left(depth - 1) + right(depth - 1) : 1; \
                                                                                 \
		KEEP();                                                          \
		return sum;                                                      \
	}
BRANCH(left)
BRANCH(right)

/* Every call has a path of its own, two million in all. */
SCENARIO(many_paths)
{
	CHECK(left(20) == 1 << 20);
}
