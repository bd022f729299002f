/* Opens traces and XRay logs, and indexes what they hold. */
#ifndef LUGE_READER_INDEX_OPEN_H
#define LUGE_READER_INDEX_OPEN_H

#include "reader/base/error.h"
#include "reader/base/progress.h"
#include "reader/index/trace.h"

#include <stdio.h>

/* Needed only during trace_open(). */
struct trace_files {
	const char *const *paths; /* at least one; they must stay as they are while it is open */
	size_t count;
	FILE *first; /* if not NULL, the first file, whose path is then only a name. It is not
			closed */
	const char *binary; /* has the names for an XRay log or a stripped program; may be NULL */
	uint64_t ticks_per_second; /* of an XRay profile, which does not say; 0 if unknown */
	struct progress progress;
};

/* Returns NULL, with `*error` set, if a file cannot be read. A damaged one gives warnings. */
struct trace *trace_open(const struct trace_files *files, struct read_error *error);

/* Frees everything. The trace's walkers must have been destroyed. Accepts NULL. */
void trace_close(struct trace *trace);

#endif
