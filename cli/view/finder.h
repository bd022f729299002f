/* Finds a function's next or previous call, reading only the periods that have one. */
#ifndef LUGE_CLI_VIEW_FINDER_H
#define LUGE_CLI_VIEW_FINDER_H

#include "cli/view/periods.h"

struct wanted_call {
	uint32_t function;
	uint64_t least_ns; /* of its duration */
	uint64_t most_ns;
	struct call_place beyond; /* calls are in order of start, then of thread and depth */
	bool is_backwards;
};

/* Returns false if there is none. */
bool find_call(struct periods *periods, const struct wanted_call *wanted, struct call_place *found);

#endif
