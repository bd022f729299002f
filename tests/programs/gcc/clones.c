/* gcc -O2 makes field.constprop.0.isra.0, scale.constprop.0 and look_up.part.0 of these. */
#include <stdio.h>

struct pair {
	long left, right;
};

static volatile long seen;

__attribute__((noinline)) static long field(long unused, const struct pair *pair)
{
	(void)unused;
	return pair->right + seen;
}

__attribute__((noinline)) static long scale(long factor, long number)
{
	return factor * number + seen;
}

long look_up(long key)
{
	if (__builtin_expect(key < 6, 1))
		return 0;
	for (long i = 0; i < key; i++)
		printf("%ld %ld %ld %ld %ld\n", i, key, seen, seen, seen);
	printf("%ld %ld %ld %ld\n", key, seen, seen, seen);
	printf("%ld %ld %ld\n", key, seen, seen);
	return seen;
}

long (*volatile by_pointer)(long) = look_up;

long inlines_the_beginning(long key)
{
	return look_up(key) + look_up(key - 8);
}

int main(void)
{
	long (*volatile caller)(long) = inlines_the_beginning;

	for (long i = 0; i < 8; i++) {
		const struct pair pair = { i, 10 * i };

		seen = field(i, &pair) + scale(7, i) + by_pointer(i) > 0;
	}
	return caller(7) < 0;
}
