/* The call tree that the runtime kept for one thread of a `profile` trace. */
#ifndef LUGE_READER_CALLS_PROFILE_H
#define LUGE_READER_CALLS_PROFILE_H

#include "reader/calls/visitor.h"
#include "reader/calls/walker.h"

struct profile_path {
	uint32_t parent;
	uint32_t function;
	bool is_recursive; /* its function is also further out */
	bool is_coarse;
	uint64_t calls;
	uint64_t exits;
	uint64_t self_ns;
	struct waits waits;
	uint64_t total_ns;
	uint64_t min_ns; /* of the calls that had an exit */
	uint64_t max_ns;
};

/* Path 0 is the root, and a parent stands before its children. */
struct profile {
	struct profile_path *paths; /* for the caller to pool_free() */
	size_t count;
	uint32_t current; /* where the thread was last */
};

/* For a task of walker_run(). Holds only the selected functions with their callees, and only the
 * root unless the thread is a selected profile. */
struct profile profile_load(struct walker *walker, size_t thread);

#endif
