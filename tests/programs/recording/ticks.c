/* Tiny functions around a stall, a rest and unequal work, for coarse timing. */
#include "recording/load.h"
#include "safety/clock.h"

#include <sys/resource.h>

enum { STALL_US = 200000 };

static volatile long stalling_call = -1;

TRACED long tiny(long number)
{
	if (number == stalling_call) {
		const long began = now_ns();

		usleep(STALL_US);
		dprintf(1, "stalled %ld\n", now_ns() - began);
	}
	return number + 1;
}

TRACED long request(long number)
{
	const long result = parse(number) + tiny(number) - lookup(number);

	KEEP();
	return result;
}

HELPER void expect_requests(long count)
{
	EXPECT(request, count);
	EXPECT(tiny, count);
	EXPECT(parse, count);
	EXPECT(lookup, count);
}

SCENARIO(stalls)
{
	stalling_call = MANY / 2;
	call(request, MANY);
	expect_requests(MANY);
}

/* The second stall finds the ticker parked. */
SCENARIO(stalls_after_a_rest)
{
	call(request, MANY);
	usleep(STALL_US);
	stalling_call = 0;
	call(request, 10);
	expect_requests(MANY + 10);
}

HELPER long switches_in(useconds_t us)
{
	struct rusage before;
	struct rusage after;

	CHECK(!getrusage(RUSAGE_SELF, &before));
	usleep(us);
	CHECK(!getrusage(RUSAGE_SELF, &after));
	return after.ru_nvcsw - before.ru_nvcsw;
}

/* Ends once a long sleep has been the only one in the process. */
SCENARIO(rests)
{
	call(request, MANY);
	for (int tries = 0; switches_in(STALL_US * 3) > 1; tries++)
		CHECK(tries < 20);
	call(request, MANY);
	expect_requests(2L * MANY);
}

HELPER void spin(long steps)
{
	for (volatile long step = 0; step < steps; step++)
		continue;
}

TRACED long light(long number)
{
	spin(1000);
	return number + 1;
}

TRACED long heavy(long number)
{
	spin(9000);
	return number + 1;
}

/* Goes on for thousands of ticks, however fast the machine is. */
SCENARIO(unequal_work)
{
	long count = 0;

	for (; clock() < CLOCKS_PER_SEC / 2; count += 100)
		for (int i = 0; i < 100; i++)
			CHECK(light(i) == heavy(i));
	EXPECT(light, count);
	EXPECT(heavy, count);
}

TRACED void rest(long us)
{
	CHECK(!usleep((useconds_t)us));
}

/* A tenth of a tick of 2 ms, between sleeps that keep no step with the ticks. */
SCENARIO(short_bursts)
{
	clock_t worked = 0;

	for (int i = 0; i < 600; i++) {
		const clock_t since = clock();

		while (clock() - since < CLOCKS_PER_SEC / 5000)
			heavy(i);
		worked += clock() - since;
		rest(1000 + i * 613 % 2000);
	}
	printf("worked %ld\n", (long)worked * (1000000000 / CLOCKS_PER_SEC));
}

TRACED void *allocate(void)
{
	void *volatile block = malloc(1000);

	return block;
}

SCENARIO(allocates)
{
	for (int i = 0; i < 1000; i++) {
		call(request, 100);
		free(allocate());
	}
	EXPECT(allocate, 1000);
}

/* For the budget: 200 events in each millisecond of CPU time. */
SCENARIO(moderate)
{
	long count = 0;

	await_test();
	for (; count < 1000; count++) {
		for (const clock_t since = clock(); clock() - since < CLOCKS_PER_SEC / 1000;)
			continue;
		call(parse, 100);
	}
	EXPECT(parse, 100 * count);
}
