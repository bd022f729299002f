/* Which part of a trace to read. */
#ifndef LUGE_READER_CALLS_SELECTION_H
#define LUGE_READER_CALLS_SELECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With no items, it lets everything through. */
struct patterns {
	const char *const *items;
	size_t count;
};

/* All zero selects everything. */
struct selection {
	struct patterns threads;   /* ids, or globs on names */
	struct patterns processes; /* likewise */
	struct patterns functions; /* globs: calls of these are kept, with all that they call */
	uint64_t from_ns;
	uint64_t to_ns;           /* 0 for no limit */
	uint64_t min_duration_ns; /* the time of shorter calls goes to their callers */
};

static inline bool selection_uses_time(const struct selection *selection)
{
	return selection->from_ns || selection->to_ns || selection->min_duration_ns;
}

/* Whether anything is left out. */
static inline bool selection_narrows(const struct selection *selection)
{
	return selection->threads.count || selection->processes.count ||
	       selection->functions.count || selection_uses_time(selection);
}

#endif
