/* How many events a trace holds. Quick for a trace of any size, since a large one is sampled. */
#ifndef LUGE_READER_QUERIES_EVENT_COUNT_H
#define LUGE_READER_QUERIES_EVENT_COUNT_H

#include "reader/calls/walker.h"

struct event_count {
	bool is_estimate;
	uint64_t kept;
	uint64_t made;    /* with those that a ring has overwritten */
	uint64_t busiest; /* the most that one thread made */
	size_t threads;   /* that kept any */
};

/* The walker must select everything. Returns false, with `*error` set, on failure. */
bool events_count(struct walker *walker, struct event_count *count, struct read_error *error);

#endif
