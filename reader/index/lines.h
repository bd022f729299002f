/* The source lines of a trace's functions. They are read from DWARF when first asked for, and last
 * until trace_close(). Any thread may ask at any time, also from within a walk. */
#ifndef LUGE_READER_INDEX_LINES_H
#define LUGE_READER_INDEX_LINES_H

#include "reader/base/pool.h"
#include "reader/index/trace.h"

struct source_line {
	const char *file; /* NULL if unknown */
	unsigned line;
};

/* Where the function is defined, if its binary or a debug file with the same build id is on this
 * machine. Returns false if memory ran out, except that libdw can crash then: it does not check all
 * of its own allocations. */
bool trace_source(const struct trace *trace, uint32_t function, struct source_line *source);

/* For trace_open(). `binary` is as in trace_files. */
struct line_cache *line_cache_create(struct pool *pool, size_t module_count, const char *binary);

#endif
