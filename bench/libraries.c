/* Loads kept-0.so and those after it: PROGRAM COUNT. Built as a library, it is one of them. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	char path[64];

	for (long i = 0; i < count; i++) {
		snprintf(path, sizeof path, "./kept-%ld.so", i);
		if (!dlopen(path, RTLD_NOW))
			return 1;
	}
	return 0;
}
