/* Turns a thread's records into calls, with no selector applied. */
#ifndef LUGE_READER_CALLS_BUILDER_H
#define LUGE_READER_CALLS_BUILDER_H

#include "reader/calls/calls.h"
#include "reader/calls/walker.h"

/* For a visitor that only repeats each call in calls of its own. Plain events then go straight to
 * those, and the visitor is not told of them. */
struct bypass {
	struct calls *calls; /* NULL unless they have the very calls open that the walk has */
	uint64_t until_ns;   /* of later events it is told */
};

/* Which blocks of a thread to read, and how. */
struct walk_plan {
	size_t thread;
	struct block_range whole; /* the others only keep track of the stack */
	struct block_range told;  /* to the visitor: see calls_begin_part() */
	bool leaves_checkpoints;  /* at which later walks begin, if they are told nothing earlier */
	const struct bypass *bypass; /* or NULL */
};

/* An unmatched exit belongs to a call that began before the events, and all calls before the exit
 * belong inside that one. A walker's first walk of a thread meets these exits too late to nest
 * anything in them, and lists them; its later walks enter their calls at the start. If the first
 * walk finds fibers too, its list may be wrong, and it takes up to two more to set
 * `knows_unmatched`. */
struct walk_totals builder_walk(struct walker *walker, const struct walk_plan *plan,
				const struct trace_visitor *visitor);

#endif
