/* Applies the selectors for time, functions and duration to a thread's calls. */
#ifndef LUGE_READER_CALLS_FILTER_H
#define LUGE_READER_CALLS_FILTER_H

#include "reader/calls/visitor.h"
#include "reader/calls/walker.h"

/* builder_walk() with those selectors, whether or not the thread itself is selected. Frees are
 * passed on also outside the chosen functions, since they may end what those allocated. */
struct walk_totals filter_walk(struct walker *walker, size_t thread,
			       const struct trace_visitor *visitor);

#endif
