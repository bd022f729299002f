#include "cli/inspect/clock_source.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

const char *clock_source_obstacle(void)
{
	FILE *list =
		fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
	bool has_counter = false;

	if (!list)
		return NULL;
	for (char name[64]; !has_counter && fscanf(list, "%63s", name) == 1;)
		has_counter = !strcmp(name, "tsc") || !strcmp(name, "arch_sys_counter");
	fclose(list);
	return has_counter
		       ? NULL
		       : "the kernel does not list that as a clock source (no tsc, as on Hyper-V); "
			 "if it is steady, set LUGE_CLOCK=counter";
}
