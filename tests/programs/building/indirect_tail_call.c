/* Without its jump, forward() runs on into wrong(). */
#include <stdio.h>

#ifndef TAIL
#define TAIL
#endif

__attribute__((noinline)) int right(void)
{
	return puts("right") < 0;
}

static int (*volatile target)(void) = right;

__attribute__((noinline)) int forward(void)
{
	TAIL return target();
}

__attribute__((noinline)) int wrong(void)
{
	return puts("wrong") < 0;
}

int main(void)
{
	return forward() != 0;
}
