/* At -Os, clang 14 and 16 put a tail sled before a conditional jump, which may not be taken. */
#include "clobber.h"

static volatile long zero;

TRACED long taken(long a, long b)
{
	KEEP();
	return (a ^ b) | 1;
}

#define BRANCH(name, type, condition)                   \
	TRACED long name(type a, type b)                \
	{                                               \
		if (condition)                          \
			return taken((long)a, (long)b); \
		KEEP();                                 \
		return 0;                               \
	}

BRANCH(if_equal, long, a == b)
BRANCH(if_unequal, long, a != b)
BRANCH(if_less, long, a < b)
BRANCH(if_not_less, long, a >= b)
BRANCH(if_greater, long, a > b)
BRANCH(if_not_greater, long, a <= b)
BRANCH(if_below, unsigned long, a < b)
BRANCH(if_not_below, unsigned long, a >= b)
BRANCH(if_above, unsigned long, a > b)
BRANCH(if_not_above, unsigned long, a <= b)
BRANCH(if_negative, long, a < 0)
BRANCH(if_not_negative, long, a >= 0)

/* Of each pair exactly one jumps. */
UNTRACED static void branch_every_way(void)
{
	for (long a = zero - 1; a <= 1; a++) {
		const long b = zero;

		CHECK(!if_equal(a, b) == (a != b) && !if_unequal(a, b) == (a == b));
		CHECK(!if_less(a, b) == (a >= b) && !if_not_less(a, b) == (a < b));
		CHECK(!if_greater(a, b) == (a <= b) && !if_not_greater(a, b) == (a > b));
		CHECK(!if_below(b, a) == !a && !if_not_below(b, a) == !!a);
		CHECK(!if_above(a, b) == !a && !if_not_above(a, b) == !!a);
		CHECK(!if_negative(a, b) == (a >= 0) && !if_not_negative(a, b) == (a < 0));
	}
}

SCENARIO(branches)
{
	exercise(branch_every_way, 36, 18);
}

/* With no call but the jump, these keep their locals below the stack pointer. */
TRACED long keeps_a_word(long a, long b)
{
	volatile long kept = a;

	if (b)
		return taken(a, b);
	return kept;
}

TRACED long keeps_an_array(long a, long b)
{
	volatile long kept[4];

	kept[a & 3] = a;
	if (b)
		return taken(a, b);
	return kept[a & 3];
}

SCENARIO(red_zone)
{
	for (long a = zero; a < 100; a++) {
		CHECK(keeps_a_word(a, zero) == a && keeps_a_word(a, zero + 2) == ((a ^ 2) | 1));
		CHECK(keeps_an_array(a, zero) == a && keeps_an_array(a, zero + 2) == ((a ^ 2) | 1));
	}
}
