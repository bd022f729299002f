/* Finds a module's binary, or the debug file that was split off it, on this machine. */
#ifndef LUGE_READER_INDEX_DEBUG_FILE_H
#define LUGE_READER_INDEX_DEBUG_FILE_H

#include "reader/base/pool.h"
#include "reader/index/trace.h"
#include "reader/symbols/binary_file.h"

/* binary_file_open() into the pool, so that pool_free() or a failure closes the file.
 * `path` may also be a .dSYM. */
struct binary_file *binary_load(struct pool *pool, const char *path, const char **problem);

/* Returns whether the file has what is wanted, which ends the search. */
typedef bool debug_file_reader(const struct binary_file *file, void *context);

/* Adds the address of a module's next function to a hash that starts at 0. It tells builds apart
 * that have no build id. */
uint64_t debug_file_layout(uint64_t layout, uint64_t address);

/* What the search needs to know of a binary that is in no trace. It borrows `path`. */
struct trace_module debug_file_module_of(const struct luge_binary *binary, const char *path);

/* Offers each file of the module's build: `given`, which may be NULL, the module's own path, and
 * what is in the places where gdb looks. */
void debug_file_search(struct pool *pool, const struct trace_module *module, const char *given,
		       debug_file_reader *read, void *context);

#endif
