/* Allocations by call path and by function. Frees are matched within each process, across its
 * threads, in order of time. The selectors choose allocations; any thread may free those,
 * also after the window. */
#ifndef LUGE_READER_QUERIES_HEAP_H
#define LUGE_READER_QUERIES_HEAP_H

#include "reader/queries/tree.h"

/* Told the size of a process's heap after each change: one process after another, each in order of
 * time. `process` is an index into trace.processes. A watched heap ends with the window, so what is
 * freed later is live in it. */
struct heap_watcher {
	void *context;
	void (*changed)(void *context, size_t process, uint64_t ns, uint64_t bytes);
};

struct heap {
	struct tree tree; /* as from tree_build(), with `heap` set */
	/* By function, the most that its own allocations held at once in one process. One more, at
	 * trace.function_count, is for those outside traced calls. */
	uint64_t *function_peaks;
	struct heap_use total;
	uint64_t peak_bytes; /* of the largest process */
	bool may_lack_frees; /* records were overwritten or lost */
};

/* `watcher` may be NULL. Returns NULL, with `*error` set, on failure. */
struct heap *heap_build(struct walker *walker, const struct heap_watcher *watcher,
			struct read_error *error);

/* Accepts NULL. */
void heap_free(struct heap *heap);

void heap_use_add(struct heap_use *sum, const struct heap_use *part);

#endif
