/* The slowest calls of a function, each with what it did and what went on meanwhile. */
#ifndef LUGE_READER_QUERIES_SLOW_CALLS_H
#define LUGE_READER_QUERIES_SLOW_CALLS_H

#include "reader/queries/slow_call.h"

struct slow_calls {
	struct slow_call *calls; /* the slowest first */
	size_t count;
	uint64_t seen; /* all calls of the function, with those that are only listed */
};

/* The `limit` slowest calls of the functions that match; `limit` is above 0. Returns NULL, with
 * `*error` set, on failure. */
struct slow_calls *slow_calls_find(struct walker *walker, const char *glob, size_t limit,
				   struct read_error *error);

/* The calls that tripped `when` and are marked in `is_wanted`, which goes by their places in
 * trace.listed_calls. They have nothing on other threads. Returns NULL as the one above does. */
struct slow_calls *slow_calls_listed(struct walker *walker, const bool *is_wanted,
				     struct read_error *error);

/* Accepts NULL. */
void slow_calls_free(struct slow_calls *slow);

#endif
