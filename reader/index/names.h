/* The names of a trace's functions. They are demangled when first asked for, and
 * last until trace_close(). Any thread may ask at any time, also from within a walk. */
#ifndef LUGE_READER_INDEX_NAMES_H
#define LUGE_READER_INDEX_NAMES_H

#include "reader/base/pool.h"
#include "reader/index/trace.h"

/* The demangled name, whole. NULL if memory ran out. */
const char *trace_name(const struct trace *trace, uint32_t function);

/* Sets `*matches` to whether the glob matches the function's name, or is its symbol. Returns false
 * if memory ran out. */
bool trace_match(const struct trace *trace, uint32_t function, const char *glob, bool *matches);

/* For trace_open(). */
struct name_cache *name_cache_create(struct pool *pool, size_t function_count);

#endif
