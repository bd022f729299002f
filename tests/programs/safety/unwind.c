/* Takes backtraces from signal handlers, as a sampling profiler or a crash handler does. */
#include "scenario.h"
#include "timer.h"

#include <dlfcn.h>
#include <execinfo.h>

enum { TIMED_SAMPLES = 500 };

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

/* An arm64 sled keeps x30 on the stack for two instructions, of which the function's unwind
 * information knows nothing. docs/safety.md states that limit. */
UNTRACED static bool is_amid_a_sled(const uint32_t *pc)
{
#ifdef __aarch64__
	const uint32_t pop = 0xa8c17bf0; /* ldp x16, x30, [sp], #16 */

	return pc[0] == pop || pc[1] == pop;
#else
	(void)pc;
	return false;
#endif
}

/* The other limit: the jump by which far code reaches the runtime lies in no image. The test gives
 * an argument where it expects such jumps. */
UNTRACED static bool is_on_an_island(const void *pc)
{
	Dl_info image;

	return arguments[0] && !dladdr(pc, &image);
}

UNTRACED static void sample(void)
{
	void *frames[32];
	const int depth = backtrace(frames, 32);

	if (++samples == TIMED_SAMPLES)
		stop_timer();
	for (int i = 0; i < depth; i++)
		if (frames[i] == anchor)
			return;
	/* The handler, the kernel's way back from it, then the interrupted instruction. */
	if (depth > 2 && is_amid_a_sled(frames[2]))
		return;
	if (depth == 3 && is_on_an_island(frames[2]))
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
	for (; samples < TIMED_SAMPLES; calls += 100)
		call(framed, 100);
	EXPECT(framed, calls);
}

SCENARIO(sampled)
{
	run_anchored(sample_by_timer);
}

#ifdef __x86_64__
#include "x86_64/step.h"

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
