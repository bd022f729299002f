/* usage: crowd SHAPE COUNT. Long runs of short calls, with something to find in them.
 *   votes  heavy() takes more time than any other, but not half of it
 *   rare   needle() runs a few times deep in the stack, and spike() is once slower than usual
 *   dives  each round goes 20,000 calls deep
 *   paths  each round calls needle() on 65,536 different paths
 *   marks  each mark has its number */
#include <luge.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline, disable_tail_calls, xray_always_instrument))
#define SPINNER(name)                      \
	CALLED static void name(int turns) \
	{                                  \
		spin(turns);               \
	}

static volatile long sink;

__attribute__((always_inline)) static inline void spin(int turns)
{
	while (turns--)
		sink++;
}

SPINNER(heavy)
SPINNER(first)
SPINNER(second)
SPINNER(third)
SPINNER(needle)
SPINNER(spike)

CALLED static void descend(int levels, long round)
{
	if (levels) {
		descend(levels - 1, round);
		return;
	}
	first(1);
	if (round % 10000 == 5000)
		needle(2);
	second(1);
	spike(round == 12345 ? 300 : 1);
	third(1);
}

CALLED static void right(int levels);

CALLED static void left(int levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	} else {
		needle(20);
	}
}

CALLED static void right(int levels)
{
	if (levels) {
		right(levels - 1);
		left(levels - 1);
	} else {
		needle(21);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (long round = 0, count = strtol(argv[2], NULL, 10); round < count; round++) {
		char text[32];

		if (!strcmp(argv[1], "votes")) {
			heavy(90);
			first(60);
			second(60);
			third(60);
		} else if (!strcmp(argv[1], "rare")) {
			for (int again = 0; again < 4; again++)
				descend(7, again ? 0 : round);
		} else if (!strcmp(argv[1], "dives")) {
			descend(20000, 0);
		} else if (!strcmp(argv[1], "paths")) {
			left(16);
		} else {
			snprintf(text, sizeof text, "request %ld;", round);
			luge_mark(text);
			first(1);
		}
	}
	return 0;
}
