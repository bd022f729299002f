/* Saves the flight recorder to another file. Its threads run on, and the runtime lock is held only
 * for a moment, so that nothing else waits for it either. */
#ifndef LUGE_RUNTIME_FEATURES_SNAPSHOT_SNAPSHOT_H
#define LUGE_RUNTIME_FEATURES_SNAPSHOT_SNAPSHOT_H

#include "runtime/base/guard.h"
#include "runtime/record/feature.h"

extern const struct luge_feature luge_snapshot_feature;

/* Around a snapshot, and around ending the process's own recording, which a snapshot reads. They
 * enter and leave the guard, and must come outside the runtime lock. */
void luge_snapshots_exclude(struct luge_guard *guard);
void luge_snapshots_allow(struct luge_guard *guard);

/* The same as the first, unless it would have to wait. It may come inside the runtime lock. */
bool luge_snapshots_try_to_exclude(struct luge_guard *guard);

/* These need snapshots excluded, and return 0, or -errno with luge_error() set. */

/* Whether there is a flight recorder. */
int luge_snapshot_check(void);

/* Takes over `fd`, a file from luge_new_trace(). `since_ns` is on the monotonic clock. */
int luge_snapshot_write(int fd, uint64_t since_ns);

#endif
