/* Control flow that leaves traced frames without their exits. */
#include "scenario.h"

#include <csetjmp>
#include <ucontext.h>

static volatile bool leave = true;
static jmp_buf back;
static ucontext_t outer, inner;

extern "C" {
LEAF(after)

TRACED void thrower(long x)
{
	if (leave)
		throw x;
}

/* NOLINTBEGIN(cert-err52-cpp, modernize-avoid-setjmp-longjmp): they are under test */
TRACED void jumper(long /*unused*/)
{
	if (leave)
		longjmp(back, 1);
}

TRACED void middle(void (*leaver)(long), long x)
{
	leaver(x);
	KEEP();
}

TRACED long catch_jump(long x)
{
	if (setjmp(back))
		return x + 1;
	middle(jumper, x);
	return -1;
}
/* NOLINTEND(cert-err52-cpp, modernize-avoid-setjmp-longjmp) */

TRACED long catch_throw(long x)
{
	try {
		middle(thrower, x);
	} catch (long thrown) {
		return thrown + 1;
	}
	return -1;
}

TRACED long yield(long x)
{
	swapcontext(&inner, &outer);
	return x + 1;
}

TRACED long resume(long x)
{
	swapcontext(&outer, &inner);
	return x + 1;
}
}

SCENARIO(long_jumps)
{
	call(catch_jump, 1000);
	call(after, 100);
	EXPECT(catch_jump, 1000);
	EXPECT_OPEN(middle, 1000, 0);
	EXPECT_OPEN(jumper, 1000, 0);
	EXPECT(after, 100);
}

SCENARIO(exceptions)
{
	call(catch_throw, 1000);
	call(after, 100);
	EXPECT(catch_throw, 1000);
	EXPECT_OPEN(middle, 1000, 0);
	EXPECT_OPEN(thrower, 1000, 0);
	EXPECT(after, 100);
}

UNTRACED static void coroutine()
{
	call(yield, 1000);
}

SCENARIO(coroutines)
{
	static char room[1 << 16];

	getcontext(&inner);
	inner.uc_stack.ss_sp = room;
	inner.uc_stack.ss_size = sizeof room;
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	call(resume, 1001);
	EXPECT(resume, 1001);
	EXPECT(yield, 1000);
}
