/* A walker reads the selected part of an open trace, and holds everything that reading changes.
 *
 * It does one walk or query at a time. Threads that read at once each need their own, as does a
 * walk within another's callback; any number can share one trace. It keeps what it has learnt from
 * walk to walk, and stays usable after a failure. */
#ifndef LUGE_READER_CALLS_WALKER_H
#define LUGE_READER_CALLS_WALKER_H

#include "reader/blocks/cursor.h"
#include "reader/calls/fibers.h"
#include "reader/calls/selection.h"
#include "reader/index/ids.h"

/* Returns NULL, with `*error` set, if memory ran out or a selector does not apply to the trace. The
 * selection's patterns are borrowed for as long as the walker lives. */
struct walker *walker_create(const struct trace *trace, const struct selection *selection,
			     struct progress progress, struct read_error *error);

/* The results of its queries live on. Accepts NULL. */
void walker_destroy(struct walker *walker);

/* Changes `from_ns` and `to_ns` of its selection, and keeps what it has learnt. Not for a profile.
 */
void walker_set_window(struct walker *walker, uint64_t from_ns, uint64_t to_ns);

/* Whether trace->threads[thread] is selected. */
bool walker_selects(const struct walker *walker, size_t thread);

/* Whether the thread of a listed call is, even if that has no events left. */
bool walker_selects_listed(const struct walker *walker, const struct listed_call *call);

/* The rest is for walks and queries inside the reader. */

/* An exit with no entry: its call began before the run of blocks that holds the exit. */
struct unmatched_exit {
	uint64_t start_ns; /* of the call; UINT64_MAX if unknown */
	size_t run;        /* the index of its first block */
	uint32_t function;
};

struct walked_thread {
	bool is_selected;
	bool knows_unmatched;             /* a walk has reached the end, so the list is complete */
	struct unmatched_exit *unmatched; /* in order of time */
	size_t unmatched_count;
	size_t unmatched_capacity;
	struct fibers fibers;
	struct checkpoint *checkpoints; /* in order of time; see walk_prepare_seeking() */
	size_t checkpoint_count;
	size_t checkpoint_capacity;
};

struct walker {
	const struct trace *trace;
	struct selection selection;
	struct trap trap;
	struct pool pool; /* of the walk or query in progress */
	bool is_busy;
	/* How its queries share out their reading. The caller may change these. */
	size_t cpus;
	uint64_t least_bytes_each;

	/* Kept from walk to walk, since a trace can have a great many short threads. */
	struct pool lasting;
	struct walked_thread *threads;
	struct cursor_buffers buffers;
	struct id_map ids; /* of the process that was read last */
	uint8_t *choices;  /* by function: the answer of walker_chooses(), once it is known */
	/* By function, how many of its calls are open, before and after the selectors. Whoever
	 * counts up counts down to 0 again. */
	uint32_t *open_counts;
	uint32_t *selected_open_counts;
};

/* Returns its result, allocated in `walker->pool` like all else that it needs. */
typedef void *walker_task(struct walker *walker, const void *arguments);

/* Runs the task under the walker's trap. Returns its result, as a group with whatever else the task
 * left in the pool (see pool_free_group()), or NULL with `*error` set. */
void *walker_run(struct walker *walker, walker_task *task, const void *arguments,
		 struct read_error *error);

/* These are for tasks, and fail through the trap. */

/* The ids of the thread's process. Valid until it is asked about another process. */
const struct id_map *walker_ids(struct walker *walker, size_t thread);

/* Whether the selection keeps calls of this function for their own sake. */
bool walker_chooses(struct walker *walker, uint32_t function);

/* By function, whether it matches the glob. A further item, at trace.function_count, is false. */
bool *walker_match_all(struct walker *walker, const char *glob);

#endif
