/* A thread as a timeline shows it: nested slices, and instants.
 *
 * The runtime's pauses are slices too, inside the call that they cut into. So a viewer that takes
 * children from their parent arrives at the self times of `luge report`. */
#ifndef LUGE_CLI_EXPORT_SLICES_H
#define LUGE_CLI_EXPORT_SLICES_H

#include "cli/export/labels.h"
#include "reader/calls/values.h"
#include "reader/calls/walk.h"

#include <stdio.h>

/* A call's `function` is a label. `instant` may be NULL; it is given marks, custom and typed
 * events, and gaps, each with a text in `bytes`. So may `wait` be, which is given blocking and
 * preemption. */
struct slice_visitor {
	void *context;
	FILE *out; /* if not NULL, the walk ends the program once writing to it has failed */
	void (*begin)(void *context, const struct trace_call *call, size_t depth);
	void (*end)(void *context, const struct trace_call *call, size_t depth,
		    const struct call_values *values);
	void (*instant)(void *context, const struct trace_point *point);
	void (*wait)(void *context, const struct trace_point *point);
};

void slices_walk(struct input *input, size_t thread, const struct slice_visitor *visitor);

/* "mark", "custom", "typed" or "gap". */
const char *instant_category(const struct trace_point *point);

static inline bool call_is_unfinished(const struct trace_call *call)
{
	return call->flags & (CALL_LEFT | CALL_OPEN);
}

#endif
