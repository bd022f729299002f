/* Calls each function that CPU/shapes.S lists. All of them return their argument plus one. */
#include "safety/scenario.h"

#include <execinfo.h>

typedef long shape(long);

extern shape *const __start_shapes[], *const __stop_shapes[];

SCENARIO(called)
{
	for (shape *const *each = __start_shapes; each != __stop_shapes; each++)
		call(*each, 100);
}

#ifdef __x86_64__
#include "safety/x86_64/step.h"

static void *volatile anchor; /* a return address that every true backtrace holds */

static void check_backtrace(void)
{
	void *frames[32];
	const int depth = backtrace(frames, 32);

	for (int i = 0; i < depth; i++)
		if (frames[i] == anchor)
			return;
	backtrace_symbols_fd(frames, depth, 2);
	CHECK(!"the backtrace is whole");
}

TRACED static void step_through_all(void)
{
	anchor = __builtin_return_address(0);
	check_backtrace(); /* loads the unwinder, which a handler must not */
	for (shape *const *each = __start_shapes; each != __stop_shapes; each++)
		step_through(*each, check_backtrace);
}

SCENARIO(stepped)
{
	step_through_all();
	KEEP();
}
#endif
