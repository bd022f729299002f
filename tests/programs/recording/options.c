/* Gives its argument, if any, to luge_start(), makes a call, and prints any failure. */
#include <luge.h>
#include <stdio.h>

__attribute__((noinline)) void work(void)
{
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	if (argc > 1 && luge_start(argv[1])) {
		puts(luge_error());
		return 1;
	}
	work();
}
