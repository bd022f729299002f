/* Threads that keep calling traced functions, and what the process uses meanwhile. */
#ifndef RECORDING_LOAD_H
#define RECORDING_LOAD_H

#include "safety/scenario.h"

#include <dirent.h>
#include <luge.h>
#include <stdatomic.h>

/* NOLINTBEGIN(misc-definitions-in-headers): one file of each program includes this */
LEAF(parse)
LEAF(lookup)

TRACED long handle(long request)
{
	const long result = parse(request) + lookup(request) - request - 1;

	KEEP();
	return result;
}
/* NOLINTEND(misc-definitions-in-headers) */

static atomic_bool load_ends;
static atomic_long rounds[2];
static pthread_t load[2];

HELPER void *keep_busy(void *index)
{
	while (!load_ends) {
		call(handle, 100);
		rounds[(intptr_t)index]++;
	}
	return NULL;
}

HELPER void start_load(void)
{
	for (intptr_t i = 0; i < 2; i++)
		load[i] = spawn(keep_busy, (void *)i);
}

/* Returns once each thread has made that many more rounds. */
HELPER void await_rounds(long more)
{
	for (int i = 0; i < 2; i++)
		for (const long goal = rounds[i] + more; rounds[i] <= goal;)
			usleep(100);
}

HELPER void end_load(void)
{
	load_ends = true;
	join(load[0]);
	join(load[1]);
}

/* By the first instruction, which is a jump while the sled is off. */
HELPER bool is_patched(long (*function)(long))
{
	const volatile uint8_t *code = (const uint8_t *)function;

	return code[0] != 0xeb && code[3] != 0x14;
}

HELPER long count_entries(const char *path)
{
	DIR *folder = opendir(path);
	long count = 0;

	CHECK(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

HELPER void print_usage(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128];
	char *rest;

	CHECK(file && fgets(line, sizeof line, file) && !fclose(file));

	const long pages = strtol(line, &rest, 10);

	dprintf(1,
		"{\"mappings\": %ld, \"descriptors\": %ld, \"threads\": %ld, \"mapped\": %ld, "
		"\"resident\": %ld}\n",
		count_mappings(), count_entries("/proc/self/fd"), count_entries("/proc/self/task"),
		pages * getpagesize(), strtol(rest, NULL, 10) * getpagesize());
}

#endif
