/* Slow calls that the events alone do not show as they were. Each scenario prints how long its
 * slow call took at least and at most, in nanoseconds. */
#include "safety/clock.h"
#include "safety/scenario.h"

#include <csetjmp>

static jmp_buf timed_out;
static long waited;

extern "C" {

LEAF(leaf)

enum ending : uint8_t { RETURN, THROW, JUMP };

TRACED void wait_for_database(useconds_t microseconds, ending how)
{
	const long began = now_ns();

	usleep(microseconds);
	waited = now_ns() - began;
	if (how == THROW)
		throw how;
	if (how == JUMP)
		longjmp(timed_out, 1); /* NOLINT(cert-err52-cpp) */
}

TRACED void serve(long leaves, useconds_t microseconds, ending how)
{
	wait_for_database(microseconds, how);
	call(leaf, leaves);
	KEEP();
}

TRACED long delete_key(long key)
{
	if (key < 0)
		usleep(300000);
	KEEP();
	return key + 1;
}

TRACED void run_command(long key)
{
	call(delete_key, 50);
	delete_key(key);
	KEEP();
}

/* It has sleds, but nothing calls that copy of it. */
__attribute__((always_inline)) void inlined()
{
	usleep(20000);
}
}

/* The thread is silent for a while after the call has been left. */
HELPER void report_and_go_on(long began)
{
	dprintf(1, "%ld %ld\n", waited, now_ns() - began);
	usleep(300000);
	call(leaf, 1);
}

SCENARIO(thrown)
{
	const long began = now_ns();

	try {
		serve(0, 100000, THROW);
	} catch (ending) {
		report_and_go_on(began);
	}
}

SCENARIO(jumped)
{
	const long began = now_ns();

	if (!setjmp(timed_out)) /* NOLINT(cert-err52-cpp) */
		serve(0, 100000, JUMP);
	report_and_go_on(began);
}

SCENARIO(outgrows_the_ring)
{
	const long began = now_ns();

	serve(MANY, 100000, RETURN);
	dprintf(1, "%ld %ld\n", waited, now_ns() - began);
}

SCENARIO(hangs)
{
	dprintf(1, "%ld\n", now_ns());
	serve(0, 1000000000, RETURN);
}

SCENARIO(storm)
{
	for (int i = 0; i < 100; i++)
		serve(2000, 2000, RETURN);
}

SCENARIO(throttled_cause)
{
	const volatile uint8_t *sled = (const uint8_t *)delete_key;

	/* Its first instruction is a jump again once the budget has switched it off. */
	while (sled[0] != 0xeb && sled[3] != 0x14)
		run_command(0);
	run_command(-1);
}

SCENARIO(inlined_trigger)
{
	inlined();
	serve(0, 0, RETURN);
}
