/* The state of opening a trace. Everything is allocated in `pool`, and what has not been freed by
 * the end belongs to the trace. Functions that take a loader fail through that pool's trap. */
#ifndef LUGE_READER_INDEX_LOADER_H
#define LUGE_READER_INDEX_LOADER_H

#include "reader/base/hash_map.h"
#include "reader/base/progress.h"
#include "reader/index/trace.h"

struct loader {
	struct trace *trace;
	struct pool *pool;
	const char *binary;        /* as in trace_files */
	uint64_t ticks_per_second; /* likewise */
	struct progress progress;
	/* Of the trace's arrays. */
	size_t process_capacity;
	size_t thread_capacity;
	size_t module_capacity;
	size_t function_capacity;
	size_t listed_capacity;
	size_t warning_capacity;
	struct hash_map modules_by_content;
	struct hash_map functions_by_name;
	struct hash_map counts_by_name;
	struct hash_map warnings_by_text;
};

/* Adds a warning to the trace, unless it has been given already. */
__attribute__((format(printf, 2, 3))) void loader_warn(struct loader *loader, const char *format,
						       ...);

/* Gives up opening, with a printf-style reason. */
#define loader_refuse(loader, ...) trap_fail((loader)->pool->trap, READ_BAD_FILE, __VA_ARGS__)

/* Frees what only the opening needed. */
void loader_finish(struct loader *loader);

#endif
