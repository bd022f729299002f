/* Finds the listed slow calls among the calls of a walk. The walk may have all of one, or the piece
 * before a gap, the piece after one, both or neither. */
#ifndef LUGE_READER_QUERIES_SLOW_MATCHES_H
#define LUGE_READER_QUERIES_SLOW_MATCHES_H

#include "reader/base/hash_map.h"
#include "reader/calls/visitor.h"
#include "reader/calls/walker.h"

struct match {
	const struct listed_call *listed;
	uint64_t start_ns; /* these two are within the selected time */
	uint64_t end_ns;
	/* The calls of the walk in which it begins and ends, with a serial of 0 for none. If that
	 * is one call, it is `head`. */
	struct trace_call head;
	struct trace_call tail;
};

struct matches {
	struct walker *walker;
	struct match *all; /* by thread, then by start */
	size_t count;
	/* Those of the thread that is being walked. */
	size_t thread;
	size_t first;
	size_t end;
	struct hash_map by_serial;
	/* When the calls with no entry ended, in threads that have matches. */
	struct hash_map end_by_call;
	uint64_t *ends;
	size_t end_count;
	size_t end_capacity;
};

/* For a task of walker_run(). Takes the listed calls that are selected and whose function is marked
 * in `is_wanted`. */
struct matches matches_start(struct walker *walker, const bool *is_wanted);

/* Before each thread's walk, in their order. */
void matches_begin_thread(struct matches *matches, size_t thread);

/* To be given each call that leaves a thread that has matches, whatever its function. Returns
 * whether it is a piece of one. */
bool matches_claim(struct matches *matches, const struct trace_call *call, bool is_wanted);

static inline bool matches_own(const struct matches *matches, const struct trace_call *call)
{
	return hash_map_get(&matches->by_serial, call->serial);
}

/* The rest is for after the walks. */

/* Whether `head` is the whole call. If not, the list knows better when it began and ended. */
bool match_is_walked(const struct match *match);

/* The call, with its whole duration. Returns false if the selectors leave it out. */
bool match_call(const struct matches *matches, const struct match *match, struct trace_call *call);

/* Whether a call that a walk of its thread enters was made during the listed one. */
bool match_contains(const struct matches *matches, const struct match *match,
		    const struct trace_call *call);

void matches_free(struct matches *matches);

#endif
