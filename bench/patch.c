/* Patches and unpatches all functions of the program once, as a recording does, and prints how long
 * that took, in nanoseconds. With an argument, the time is that of a second round. */
#include "stopwatch.h"

#include <stdio.h>
#include <xray/xray_interface.h>

int main(int argc, char **argv)
{
	long elapsed = 0;

	(void)argv;
	if (__xray_max_function_id() < 100000)
		return 1;
	for (int round = 0; round < argc; round++) {
		const long start = stopwatch_ns();

		if (__xray_patch() != SUCCESS || __xray_unpatch() != SUCCESS)
			return 1;
		elapsed = stopwatch_ns() - start;
	}
	printf("%ld\n", elapsed);
	return 0;
}
