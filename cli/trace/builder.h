/* Turns a thread's records into calls, with no selector applied. */
#ifndef LUGE_CLI_TRACE_BUILDER_H
#define LUGE_CLI_TRACE_BUILDER_H

#include "cli/trace/walk.h"

/* An exit with no entry belongs to a call that began before the events, and all calls before it
 * belong inside that one. The first walk of a thread finds these orphans too late for that, and
 * notes them; later walks enter them at the start. */
struct walk_totals builder_walk(struct trace *trace, size_t thread,
				const struct trace_visitor *visitor);

#endif
