/* Applies the selectors for time, functions and duration to a thread's calls. */
#ifndef LUGE_CLI_TRACE_FILTER_H
#define LUGE_CLI_TRACE_FILTER_H

#include "cli/trace/walk.h"

/* builder_walk() with those selectors, whether or not the thread itself is selected. Frees are
 * passed on also outside the chosen functions, since they may end what those allocated. */
struct walk_totals filter_walk(struct trace *trace, size_t thread,
			       const struct trace_visitor *visitor);

#endif
