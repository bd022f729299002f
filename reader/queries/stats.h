/* Calls added up by function and by thread, from events or from a `profile` trace. */
#ifndef LUGE_READER_QUERIES_STATS_H
#define LUGE_READER_QUERIES_STATS_H

#include "reader/calls/walk.h"

struct function_stats {
	uint32_t function;
	uint32_t coarseness; /* CALL_COARSE and CALL_COARSE_CALLEE, if any of its calls had them */
	uint64_t calls;      /* entries */
	uint64_t unfinished; /* those among them with no exit */
	uint64_t self_ns;
	struct waits waits;
	uint64_t total_ns; /* recursion is counted once */
	uint64_t min_ns;
	uint64_t p50_ns; /* within 2%, as is p99_ns */
	uint64_t p99_ns;
	uint64_t max_ns;
};

enum { STATS_OPEN_CALLS = 32 };

struct thread_stats {
	struct walk_totals totals;
	/* Where the thread was at the end: how deep, and the functions from the innermost out. */
	size_t open_depth;
	uint32_t *open; /* STATS_OPEN_CALLS at most */
};

struct stats {
	struct function_stats *functions; /* those that ran, by falling self time */
	size_t function_count;
	struct thread_stats *threads; /* one for each of the trace's, zero if it is not selected */
	size_t thread_count;
	struct walk_totals totals; /* of all threads */
	uint64_t calls;
	bool has_coarse;
	bool has_percentiles; /* false for a profile */
};

/* Returns NULL, with `*error` set, on failure. */
struct stats *stats_build(struct walker *walker, struct read_error *error);

/* Whether most of the function's time is the tracer's own. */
bool stats_too_short(const struct trace *trace, const struct stats *stats,
		     const struct function_stats *function);

/* Accepts NULL. */
void stats_free(struct stats *stats);

#endif
