/* Streams a thread's calls to a visitor, with the walker's selectors applied. */
#ifndef LUGE_READER_CALLS_WALK_H
#define LUGE_READER_CALLS_WALK_H

#include "reader/calls/visitor.h"
#include "reader/calls/walker.h"

/* Walks trace->threads[thread], which gives nothing if it is a profile or is not selected. `totals`
 * may be NULL. Returns false, with `*error` set, if the walk had to stop: the visitor may then have
 * been told of enters without their leaves. */
bool trace_walk(struct walker *walker, size_t thread, const struct trace_visitor *visitor,
		struct walk_totals *totals, struct read_error *error);

/* Notes the stacks at many places in the selected threads, in bounded memory. This walker's later
 * walks of a window then begin near it, and not at the start of the thread. Once at most. */
bool walk_prepare_seeking(struct walker *walker, struct read_error *error);

/* As trace_walk(), for a task of walker_run(). Its visitor too may fail through the walker's trap.
 */
struct walk_totals walk_thread(struct walker *walker, size_t thread,
			       const struct trace_visitor *visitor);

/* Calls that are open at its edges come as slices. */
struct thread_part {
	size_t thread;
	struct block_range blocks; /* all, if filter_applies() */
};

/* A walker's first walk of a thread reads it twice, first to find its fibers and the calls that
 * began before its events. For a whole thread this one may bet that there are none, and read it
 * once. If some turn up it sets `*must_retry`, and what the visitor was told must be thrown away. A
 * second try is right. */
struct walk_totals walk_speculatively(struct walker *walker, struct thread_part part,
				      const struct trace_visitor *visitor, bool *must_retry);

#endif
