/* The line that ends a recording. */
#ifndef LUGE_CLI_RECORD_SUMMARY_H
#define LUGE_CLI_RECORD_SUMMARY_H

#include <stdint.h>

/* Says on standard error what the trace holds and what tracing cost, or why it is empty or cannot
 * be read. `wall_ns` is how long the recording took. Quick for a trace of any size. */
void summary_print(const char *path, uint64_t wall_ns);

#endif
