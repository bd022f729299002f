/* What the Mach-O test programs share. Each is run as PROGRAM SCENARIO. */
#ifndef DARWIN_WORK_H
#define DARWIN_WORK_H

#include "safety/check.h"

#include <stdatomic.h>

#define RUN_IF_NAMED(scenario)           \
	if (!strcmp(argv[1], #scenario)) \
	return scenario(), 0

enum { THREADS = 3 };

#endif
