/* What a thread was in while another had a slow call. */
#ifndef LUGE_READER_QUERIES_OTHER_THREAD_H
#define LUGE_READER_QUERIES_OTHER_THREAD_H

#include "reader/base/pool.h"
#include "reader/calls/visitor.h"

enum { OTHER_THREAD_FRAMES = 4 };

struct other_thread {
	size_t thread;
	uint64_t ns; /* that it spent in this stack */
	size_t depth;
	uint32_t functions[OTHER_THREAD_FRAMES]; /* from the innermost out */
	uint64_t blocked_ns;                     /* during the whole slow call, in any stack */
	bool is_idle; /* it was blocked nearly throughout, and did not wake just in time */
};

static inline size_t frames_of(const struct other_thread *other)
{
	return other->depth < OTHER_THREAD_FRAMES ? other->depth : OTHER_THREAD_FRAMES;
}

/* The functions of a walk's open calls, the outermost first. All zero is empty. */
struct open_path {
	uint32_t *functions;
	size_t capacity;
};

static inline void open_path_enter(struct pool *pool, struct open_path *path,
				   const struct trace_call *call, size_t depth)
{
	if (depth >= path->capacity)
		path->functions = pool_reserve(pool, path->functions, &path->capacity, depth + 1,
					       sizeof *path->functions);
	path->functions[depth] = call->function;
}

/* With the first `depth` of those calls as its stack. */
static inline struct other_thread other_thread_in(const struct open_path *path, size_t depth,
						  size_t thread, uint64_t ns)
{
	struct other_thread other = { .thread = thread, .ns = ns, .depth = depth };

	for (size_t frame = 0; frame < frames_of(&other); frame++)
		other.functions[frame] = path->functions[depth - 1 - frame];
	return other;
}

#endif
