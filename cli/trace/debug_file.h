/* Finds a module's binary, or the debug file that was split off it, on this machine. */
#ifndef LUGE_CLI_TRACE_DEBUG_FILE_H
#define LUGE_CLI_TRACE_DEBUG_FILE_H

#include "cli/core/binary_file.h"
#include "cli/trace/trace.h"

/* Returns whether the file has what is wanted, which ends the search. */
typedef bool debug_file_reader(const struct binary_file *file, void *context);

/* Offers each file that has the module's build id: `given`, which may be NULL, the module's own
 * path, and the usual places of debug files. */
void debug_file_search(const struct trace_module *module, const char *given,
		       debug_file_reader *read, void *context);

/* NULL, or why --binary is of no use, which the caller frees. */
char *debug_file_check(const char *path);

#endif
