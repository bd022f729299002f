/* The slowest calls of a function, each with what it did and what went on meanwhile. */
#ifndef LUGE_READER_QUERIES_SLOW_CALLS_H
#define LUGE_READER_QUERIES_SLOW_CALLS_H

#include "reader/queries/tree.h"

enum { MOST_MARKS = 100, MOST_OTHER_THREADS = 8, OTHER_THREAD_FRAMES = 4 };

/* Another thread, and the stack in which it spent most of the slow call without a break. */
struct other_thread {
	size_t thread;
	uint64_t ns;
	size_t depth;
	uint32_t functions[OTHER_THREAD_FRAMES]; /* from the innermost out */
};

struct slow_call {
	size_t thread;
	struct trace_call call; /* `duration_ns`, `start_ns` and `end_ns` cover all its slices */
	/* Repeated callees are folded. The call itself is node 1. */
	struct tree tree;
	uint64_t *first_starts;    /* by node */
	struct trace_point *marks; /* and custom events; MOST_MARKS at most */
	size_t mark_count;
	uint64_t marks_seen;
	struct other_thread others[MOST_OTHER_THREADS]; /* the longest first */
	size_t other_count;
};

struct slow_calls {
	struct slow_call *calls; /* the slowest first */
	size_t count;
	uint64_t seen; /* all calls of the function */
};

/* The `limit` slowest calls of the functions that match; `limit` is above 0. Returns NULL, with
 * `*error` set, on failure. */
struct slow_calls *slow_calls_find(struct walker *walker, const char *glob, size_t limit,
				   struct read_error *error);

/* Accepts NULL. */
void slow_calls_free(struct slow_calls *slow);

#endif
