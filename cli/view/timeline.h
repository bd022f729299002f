/* The page's timeline, built in one walk and bounded memory: whenever it holds too many slices, the
 * resolution gets coarser and what it holds is merged again. */
#ifndef LUGE_CLI_VIEW_TIMELINE_H
#define LUGE_CLI_VIEW_TIMELINE_H

#include "cli/view/annotations.h"
#include "cli/view/spotlight.h"
#include "cli/view/window.h"

enum { TIMELINE_MAX_DEPTH = 500 };

/* The two kinds of waiting have one row each. */
enum lane { LANE_BLOCKED, LANE_PREEMPTED, LANE_CALLS, LANE_COUNT };

struct track {
	size_t thread; /* an index into trace.threads */
	struct rows lanes[LANE_COUNT];
	uint64_t *gap_starts; /* each POINT_GAP's time */
	size_t gap_count;
	size_t gap_capacity;
	uint64_t last_event_ns;
	bool ends_in_call;
};

/* All zero is a timeline with nothing in it. */
struct timeline {
	const struct trace *trace;
	struct track *tracks; /* in the order of their threads */
	size_t track_count;
	size_t track_capacity;
	struct marks marks;
	struct valued_calls valued; /* the longest first */
	struct window extent;
	uint64_t resolution_ns;  /* 0 while nothing is merged */
	bool is_too_deep;        /* calls below TIMELINE_MAX_DEPTH were left out */
	size_t threads_left_out; /* for want of room */
};

struct timeline_plan {
	struct window window;
	uint64_t resolution_ns;      /* the finest that is wanted */
	size_t most_slices;          /* or as much memory as they would take */
	const struct stats *stats;   /* of all that the input selects */
	struct spotlight *spotlight; /* may be NULL */
};

struct timeline timeline_build(struct input *input, const struct timeline_plan *plan);

/* Makes the resolution coarser by a step. Returns false if nothing is left to merge. */
bool timeline_coarsen(struct timeline *timeline);

/* The memory that its slices take. */
size_t timeline_size(const struct timeline *timeline);

/* Copies the slices alone. */
struct timeline timeline_copy(const struct timeline *timeline);

void timeline_free(struct timeline *timeline);

#endif
