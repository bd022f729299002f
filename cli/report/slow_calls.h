/* The slowest calls of a function, each with what it did and what went on meanwhile. */
#ifndef LUGE_CLI_REPORT_SLOW_CALLS_H
#define LUGE_CLI_REPORT_SLOW_CALLS_H

#include "cli/trace/tree.h"

enum { MOST_MARKS = 100, MOST_BYSTANDERS = 8, BYSTANDER_FRAMES = 4 };

/* Another thread, and the stack in which it spent most of the slow call without a break. */
struct bystander {
	size_t thread;
	uint64_t ns;
	size_t depth;
	uint32_t functions[BYSTANDER_FRAMES]; /* from the innermost out */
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
	struct bystander bystanders[MOST_BYSTANDERS]; /* the longest first */
	size_t bystander_count;
};

struct slow_calls {
	struct slow_call *calls; /* the slowest first */
	size_t count;
	uint64_t seen; /* all calls of the function */
};

struct slow_calls slow_calls_find(struct trace *trace, const char *glob, size_t limit);

void slow_calls_free(struct slow_calls *slow);

#endif
