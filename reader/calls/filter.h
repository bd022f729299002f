/* Applies the selectors for time, functions and duration to a thread's calls. */
#ifndef LUGE_READER_CALLS_FILTER_H
#define LUGE_READER_CALLS_FILTER_H

#include "reader/calls/builder.h"

/* Whether the selectors leave out any of the thread's calls. If so, it must be told of whole. */
bool filter_applies(const struct walker *walker, size_t thread);

/* builder_walk() with those selectors, whether or not the thread itself is selected. Frees are
 * passed on also outside the chosen functions, since they may end what those allocated. */
struct walk_totals filter_walk(struct walker *walker, struct walk_plan plan,
			       const struct trace_visitor *visitor);

#endif
