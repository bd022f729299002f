/* The line that ends a recording. */
#ifndef LUGE_CLI_RECORD_SUMMARY_H
#define LUGE_CLI_RECORD_SUMMARY_H

#include <stdint.h>

/* How long the program ran, and on the CPUs with its children. Each is 0 if it is not known. */
struct run_time {
	uint64_t wall_ns;
	uint64_t cpu_ns;
};

/* Prints the trace's warnings, and what it holds and has cost. */
void summary_print(const char *path, struct run_time time);

#endif
