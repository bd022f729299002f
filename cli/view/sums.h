/* What the page's table and flame graph show of a stretch of time. Those of two stretches add up.
 */
#ifndef LUGE_CLI_VIEW_SUMS_H
#define LUGE_CLI_VIEW_SUMS_H

#include "cli/core/buffer.h"
#include "reader/calls/visitor.h"
#include "reader/queries/histogram.h"

/* Where a call is drawn. All zero is nowhere. */
struct call_place {
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t thread;
	uint32_t depth;
};

/* The fields are those of struct trace_call. */
struct timed_call {
	struct call_place place;
	uint64_t duration_ns;
	uint64_t earlier_ns;
	uint32_t function;
	uint32_t flags;
};

struct path_sums {
	uint64_t calls;
	uint64_t self_ns;
	struct waits waits;
	bool is_listed;
};

/* Its calls, self time and waits are those of its paths. */
struct function_sums {
	uint64_t total_ns;
	uint64_t unfinished;
	uint64_t min_ns; /* UINT64_MAX if no call is whole */
	uint64_t max_ns;
	struct call_place longest;
	uint32_t coarseness;
	bool is_listed;
	struct histogram durations;
};

struct number_list {
	uint32_t *items;
	size_t count;
	size_t capacity;
};

struct sums {
	struct pool *pool;
	struct path_sums *paths; /* by node of a tree */
	size_t path_capacity;
	struct function_sums **functions; /* by function */
	struct bucket_store buckets;
	struct number_list listed_paths; /* those that are in use */
	struct number_list listed_functions;
};

struct sums sums_start(struct pool *pool, size_t function_count);

/* Takes as long as there is something in them, and keeps the memory. */
void sums_clear(struct sums *sums);

struct path_sums *sums_list_path(struct sums *sums, uint32_t node);

static inline struct path_sums *sums_path(struct sums *sums, uint32_t node)
{
	return node < sums->path_capacity && sums->paths[node].is_listed
		       ? &sums->paths[node]
		       : sums_list_path(sums, node);
}

struct function_sums *sums_function(struct sums *sums, uint32_t function);

/* Takes a call or a slice of one, by the rules of `luge report`. */
void sums_add_call(struct sums *sums, const struct timed_call *call);

/* Takes only its length, for a call that was left and is now abandoned. */
void sums_add_length(struct sums *sums, const struct timed_call *call);

/* Appends them as varints, which page/sums.js reads too. */
void sums_encode(const struct sums *sums, struct buffer *out);

/* Adds all that sums_encode() has appended to a buffer. */
void sums_add_encoded(struct sums *sums, const struct buffer *encoded);

#endif
