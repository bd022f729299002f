/* One slow call, with what it did and what went on meanwhile. */
#ifndef LUGE_READER_QUERIES_SLOW_CALL_H
#define LUGE_READER_QUERIES_SLOW_CALL_H

#include "reader/queries/tree.h"

enum { MOST_MARKS = 100, MOST_OTHER_THREADS = 8, OTHER_THREAD_FRAMES = 4, MOST_THROTTLED = 16 };

/* Another thread, and the stack in which it spent most of the slow call without a break. */
struct other_thread {
	size_t thread;
	uint64_t ns;
	size_t depth;
	uint32_t functions[OTHER_THREAD_FRAMES]; /* from the innermost out */
};

struct slow_call {
	size_t thread; /* NO_THREAD if none of its events are left */
	uint32_t file;
	uint32_t pid;
	uint32_t tid;
	struct trace_call call; /* `duration_ns`, `start_ns` and `end_ns` cover all its slices */
	const struct listed_call *listed; /* NULL unless it tripped `when` */
	/* Repeated callees are folded. The call itself is node 1. */
	struct tree tree;
	uint64_t *first_starts;    /* by node */
	struct trace_point *marks; /* and custom events; MOST_MARKS at most */
	size_t mark_count;
	uint64_t marks_seen;
	uint64_t paused_ns; /* the runtime's pauses that its duration leaves out */
	uint64_t late_ns;   /* by how much the ticks during it were late, in all */
	struct other_thread others[MOST_OTHER_THREADS]; /* the longest first */
	size_t other_count;
	/* Functions that the budget had switched off for some of its time, the latest first. There
	 * may be more if the list is full. */
	uint32_t throttled[MOST_THROTTLED];
	size_t throttled_count;
};

/* Fills in a call's tree and marks. Starts zeroed but for `slow` and `tree.pool`. */
struct slow_builder {
	struct slow_call *slow;
	struct tree_builder tree;
	size_t start_capacity;
};

/* As tree_enter(). Its counterpart is tree_leave() on `tree`. */
void slow_builder_enter(struct slow_builder *builder, const struct trace_call *call, size_t depth);

/* Keeps the point if it is a mark or a custom event, and notes a late tick. */
void slow_builder_point(struct slow_builder *builder, const struct trace_point *point);

#endif
