/* The page's timeline, built in one walk and bounded memory: whenever it holds too many slices, the
 * resolution gets coarser and what it holds is merged again. */
#ifndef LUGE_CLI_VIEW_TIMELINE_H
#define LUGE_CLI_VIEW_TIMELINE_H

#include "cli/input/input.h"
#include "cli/view/rows.h"

enum { TIMELINE_MAX_DEPTH = 500 };

struct track {
	size_t thread; /* an index into trace.threads */
	struct rows rows;
};

struct mark {
	size_t track;
	uint64_t ns;
	char *text; /* visible, and cut short if it is long */
};

/* A call that has values. */
struct valued_call {
	size_t track;
	size_t depth;
	uint64_t start_ns;
	uint64_t duration_ns;
	char *text; /* visible */
};

struct longest_call {
	size_t track;
	size_t depth;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t duration_ns;
};

struct timeline {
	struct track *tracks;
	size_t track_count;
	size_t track_capacity;
	struct mark *marks; /* one of every `mark_stride` */
	size_t mark_count;
	size_t mark_capacity;
	size_t mark_bytes;
	uint64_t marks_seen;
	uint64_t mark_stride;
	/* When there is too little room, the longest calls keep their values. */
	struct valued_call *valued;
	size_t valued_count;
	size_t valued_capacity;
	size_t value_bytes;
	uint64_t shortest_valued_ns; /* 0 while all do */
	const struct trace *trace;
	struct longest_call *longest; /* by label; its duration is 0 if none is drawn */
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t resolution_ns; /* 0 while nothing is merged */
	size_t slice_count;
	size_t unsettled;        /* slices added since the last merging */
	size_t row_count;        /* in the tracks that are complete */
	bool is_too_deep;        /* calls below TIMELINE_MAX_DEPTH were left out */
	size_t threads_left_out; /* for want of room */
};

/* All zero is a timeline with nothing in it. */
struct timeline timeline_build(struct input *input);

/* Makes the resolution coarser by a step. Returns false if nothing is left to merge. */
bool timeline_coarsen(struct timeline *timeline);

void timeline_free(struct timeline *timeline);

#endif
