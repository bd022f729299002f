/* The texts on a timeline, marks and the values of calls, in bounded memory. */
#ifndef LUGE_CLI_VIEW_ANNOTATIONS_H
#define LUGE_CLI_VIEW_ANNOTATIONS_H

#include "cli/view/sums.h"
#include "reader/calls/values.h"

struct mark {
	size_t thread;
	uint64_t ns;
	char *text; /* visible, and cut short if it is long */
};

/* All zero is empty. */
struct marks {
	struct mark *items; /* one of every 2 to the power of `thinnings` */
	size_t count;
	size_t capacity;
	size_t bytes;
	uint64_t seen;
	unsigned thinnings;
};

struct valued_call {
	struct call_place place;
	char *text; /* visible */
};

/* When there is too little room, the longest calls keep their values. All zero is empty. */
struct valued_calls {
	struct valued_call *items;
	size_t count;
	size_t capacity;
	size_t bytes;
	uint64_t shortest_ns; /* 0 while all do */
};

void marks_add(struct marks *marks, size_t thread, const struct trace_point *point);
void marks_free(struct marks *marks);

void valued_calls_add(struct valued_calls *calls, const struct trace *trace,
		      const struct call_place *place, const struct call_values *values);

/* Puts the longest first. */
void valued_calls_sort(struct valued_calls *calls);

void valued_calls_free(struct valued_calls *calls);

#endif
