/* Saves the flight recorder to another file, while its threads run on. */
#ifndef LUGE_RUNTIME_FEATURES_SNAPSHOT_SNAPSHOT_H
#define LUGE_RUNTIME_FEATURES_SNAPSHOT_SNAPSHOT_H

#include <stdint.h>

/* These need the runtime lock, and return 0, or -errno with luge_error() set. */

/* Whether there is a flight recorder. */
int luge_snapshot_check(void);

/* Takes over `fd`, a file from luge_new_trace(). `since_ns` is on the monotonic clock. */
int luge_snapshot_write(int fd, uint64_t since_ns);

#endif
