/* The callers or the callees of some functions, from events or from a `profile` trace. They are
 * taken from the calls themselves and not from the tree, which may have merged paths. */
#ifndef LUGE_READER_QUERIES_RELATIVES_H
#define LUGE_READER_QUERIES_RELATIVES_H

#include "reader/calls/walker.h"

enum relation { CALLERS_OF, CALLEES_OF };

/* The calls between one function and those that were asked about. */
struct relative {
	uint64_t calls;
	uint64_t total_ns; /* recursion is counted once */
	bool is_coarse;
	bool is_seen; /* there was such a call, perhaps one that began before the events */
};

/* Returns an array by function. One more item, at trace.function_count, is the caller of calls that
 * have no traced one. Returns NULL, with `*error` set, on failure. */
struct relative *relatives_find(struct walker *walker, const char *glob, enum relation relation,
				struct read_error *error);

/* Accepts NULL. */
void relatives_free(struct relative *relatives);

#endif
