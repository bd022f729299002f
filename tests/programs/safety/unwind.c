/* Takes backtraces from signal handlers, as a sampling profiler or a crash handler does. */
#include "scenario.h"
#include "timer.h"

#include <execinfo.h>

static void *volatile anchor; /* a return address that every true backtrace holds */
static volatile long samples, broken;
static void *first_broken[32];
static int first_broken_depth;

LEAF(leaf)

TRACED long tail(long x)
{
	KEEP();
	return leaf(x);
}

TRACED long framed(long x)
{
	const volatile long result = tail(x);

	return result;
}

UNTRACED static void sample(void)
{
	void *frames[32];
	const int depth = backtrace(frames, 32);

	samples++;
	for (int i = 0; i < depth; i++)
		if (frames[i] == anchor)
			return;
	if (!broken++) {
		memcpy((void *)first_broken, (void *)frames, sizeof frames);
		first_broken_depth = depth;
	}
}

UNTRACED static void on_timer(int signal)
{
	(void)signal;
	sample();
}

UNTRACED __attribute__((noinline)) static void run_anchored(void (*body)(void))
{
	anchor = __builtin_return_address(0);
	sample(); /* loads the unwinder, which a handler must not */
	call(framed, 100);
	body();
	if (broken) {
		dprintf(2, "%ld of %ld backtraces were cut short, first:\n", broken, samples);
		backtrace_symbols_fd(first_broken, first_broken_depth, 2);
	}
	CHECK(!broken);
}

UNTRACED static void sample_by_timer(void)
{
	long calls = 100;

	start_timer(on_timer, 0, 200);
	for (; samples < 500; calls += 100)
		call(framed, 100);
	stop_timer();
	EXPECT(framed, calls);
}

SCENARIO(sampled)
{
	run_anchored(sample_by_timer);
}

#ifdef __x86_64__
#include "step.h"

UNTRACED static void sample_each_instruction(void)
{
	for (int i = 0; i < 3; i++)
		step_through(framed, sample);
	CHECK(samples > 50);
	EXPECT(framed, 103);
}

SCENARIO(stepped)
{
	run_anchored(sample_each_instruction);
}
#endif
