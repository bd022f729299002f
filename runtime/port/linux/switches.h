/* Linux counts how often a thread has blocked and how often it was preempted, but keeps the time of
 * each only in a file. */
#ifndef LUGE_RUNTIME_PORT_LINUX_SWITCHES_H
#define LUGE_RUNTIME_PORT_LINUX_SWITCHES_H

#include "runtime/port/usage.h"

/* Sled code. Shares `off_ns` out by the counts since those in `*usage`, and stores the new ones. */
void luge_split_wait(struct luge_usage *usage, uint64_t blocks, uint64_t preemptions,
		     uint64_t off_ns, struct luge_wait *wait);

#endif
