/* Finds a function's next or previous call, reading only the periods that have one. */
#ifndef LUGE_CLI_VIEW_FINDER_H
#define LUGE_CLI_VIEW_FINDER_H

#include "cli/view/periods.h"

enum { LAST_RANK = 1000000000 };

/* Calls are in order of start, then of thread, depth and rank. Coarse ones can share the first
 * three: the rank counts those of no length from 0, and is LAST_RANK for one that has a length. */
struct ranked_call {
	struct call_place place;
	uint32_t rank;
};

struct wanted_call {
	uint32_t function;
	uint64_t least_ns; /* of its duration */
	uint64_t most_ns;
	struct ranked_call beyond;
	bool is_backwards;
};

/* Returns false if there is none. */
bool find_call(struct periods *periods, const struct wanted_call *wanted,
	       struct ranked_call *found);

#endif
