/* One slow call, with what it did and what went on meanwhile. */
#ifndef LUGE_READER_QUERIES_SLOW_CALL_H
#define LUGE_READER_QUERIES_SLOW_CALL_H

#include "reader/calls/values.h"
#include "reader/queries/other_thread.h"
#include "reader/queries/tree.h"

enum { MOST_MARKS = 100, MOST_OTHER_THREADS = 8, MOST_THROTTLED = 16, MOST_LOCK_WAITS = 4 };

/* One of the calls on a path of a slow call's tree. */
struct example_call {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t duration_ns;
	struct call_values values;
};

struct slow_node {
	uint64_t first_start_ns;
	struct example_call longest; /* among those that have values */
};

/* The longest call on a path, which waited for a lock. */
struct lock_wait {
	uint32_t node;
	uint32_t holder_tid; /* 0 if unknown */
	bool was_released;   /* by that thread, which is how it is known */
	/* That thread, and its innermost call that lasted for half the wait, or else the one that
	 * came nearest. The depth is 0 if it has none. */
	struct other_thread holder;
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
	struct slow_node *nodes;
	struct trace_point *marks; /* and custom events; MOST_MARKS at most */
	size_t mark_count;
	uint64_t marks_seen;
	uint64_t paused_ns;   /* the runtime's pauses that its duration leaves out */
	uint64_t late_ns;     /* by how much the ticks during it were late, in all */
	uint64_t unplaced_ns; /* these two as in struct walk_totals */
	uint64_t estimated_ns;
	/* Each with the stack in which it spent most of the call without a break. The longest are
	 * first, and the idle last. */
	struct other_thread others[MOST_OTHER_THREADS];
	size_t other_count;
	size_t idle_count;                            /* of all other threads, listed or not */
	struct lock_wait lock_waits[MOST_LOCK_WAITS]; /* the longest first */
	size_t lock_wait_count;
	/* Functions that the budget had switched off for some of its time, the latest first. There
	 * may be more if the list is full. */
	uint32_t throttled[MOST_THROTTLED];
	size_t throttled_count;
};

/* Fills in a call's tree and marks. Starts zeroed but for `slow` and `tree.pool`. */
struct slow_builder {
	struct slow_call *slow;
	struct tree_builder tree;
	struct open_values values;
	size_t node_capacity;
};

/* As a visitor's, with depths that count from the slow call's caller. */
void slow_builder_enter(struct slow_builder *builder, const struct trace_call *call, size_t depth);
void slow_builder_leave(struct slow_builder *builder, const struct trace_call *call, size_t depth);
void slow_builder_point(struct slow_builder *builder, const struct trace_point *point,
			size_t depth);

void slow_builder_finish(struct slow_builder *builder);

#endif
