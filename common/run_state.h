/* Whether the run that made a trace file still goes on, and how it ended. A read-only descriptor is
 * enough. The cost is bounded whatever the file's size, and nothing here allocates or waits. */
#ifndef LUGE_COMMON_RUN_STATE_H
#define LUGE_COMMON_RUN_STATE_H

#include <stdbool.h>

/* Whether some process may be writing to the file. In doubt, true. */
bool luge_trace_has_writer(int fd);

/* Of a file with no writer: whether a process of its run died. False for what is not a trace. */
bool luge_trace_run_died(int fd);

#endif
