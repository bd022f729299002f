/* How many events a trace holds, and what they cost. Quick for a trace of any size: a packed block
 * is not unpacked, and others are sampled. */
#ifndef LUGE_READER_QUERIES_EVENT_COUNT_H
#define LUGE_READER_QUERIES_EVENT_COUNT_H

#include "reader/calls/walker.h"

struct event_count {
	bool is_estimate;
	uint64_t kept;
	size_t threads; /* that kept any */
	/* The time that tracing has taken, with the events that a ring has overwritten. */
	uint64_t cost_ns;
	uint64_t greatest_cost_ns; /* in one thread */
};

/* The walker must select everything. Returns false, with `*error` set, on failure. */
bool events_count(struct walker *walker, struct event_count *count, struct read_error *error);

#endif
