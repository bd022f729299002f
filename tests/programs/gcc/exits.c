/* Each way in which gcc enters and leaves a function. It prints a sum of all their results. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#define TRACED __attribute__((noinline))
/* On arm64, a function with inline assembly has its exits' sleds after its body. */
#define UNKNOWN_SIZE() __asm__ volatile("nop")

typedef long step(long);

static volatile long seen;
static jmp_buf landing;

TRACED long increase(long number)
{
	return number + ++seen;
}

TRACED long decrease(long number)
{
	UNKNOWN_SIZE();
	return number - ++seen;
}

step *steps[] = { increase, decrease };

TRACED long direct_tail(long number)
{
	return increase(number * 3);
}

TRACED long indirect_tail(step **table, long number)
{
	UNKNOWN_SIZE();
	return table[1](number);
}

/* On x86_64 the jump reads its target from below the stack pointer. */
TRACED long red_zone_tail(step *first, step *second, long number)
{
	step *const table[] = { first, second, second, first };

	return table[number & 3](number);
}

/* Its first instruction is the head of its loop. */
TRACED void count_down(volatile long *left)
{
	while (--*left > 0)
		continue;
}

TRACED long choose(long number)
{
	switch (number) {
	case 0:
		return seen + 11;
	case 1:
		return seen * 13;
	case 2:
		return seen ^ 17;
	case 3:
		return seen << 2;
	case 4:
		return seen / 3;
	case 5:
		return seen - 19;
	case 6:
		return seen | 23;
	default:
		return 0;
	}
}

TRACED __attribute__((cold)) long complain(long number)
{
	return number + ++seen;
}

/* The rare way out is in mostly_hot.cold. */
TRACED long mostly_hot(long number)
{
	UNKNOWN_SIZE();
	if (number == 5)
		return complain(number * seen);
	return number + seen;
}

TRACED long add_all(int count, ...)
{
	va_list rest;
	double sum = 0;

	va_start(rest, count);
	while (count--)
		sum += va_arg(rest, double);
	va_end(rest);
	return (long)sum;
}

TRACED __attribute__((noreturn)) void escape(void)
{
	longjmp(landing, 1);
}

TRACED long catch_escape(void)
{
	if (!setjmp(landing))
		escape();
	return seen;
}

static step *resolve_picked(void)
{
	return decrease;
}

long picked(long number) __attribute__((ifunc("resolve_picked")));

int main(void)
{
	long sum = 0;

	for (long round = 0; round < 8; round++) {
		volatile long left = 5;

		count_down(&left);
		sum += direct_tail(round);
		sum += indirect_tail(steps, round);
		sum += red_zone_tail(steps[0], steps[1], round);
		sum += choose(round);
		sum += mostly_hot(round);
		sum += add_all(2, 1.5, (double)round);
		sum += catch_escape();
		sum += picked(round);
	}
	printf("%ld\n", sum);
	return 0;
}
