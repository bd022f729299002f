/* Whether a stopped thread may call pthread_create where it stands. The other threads run on, so
 * only the locks that this one holds can be in the way: those of malloc, of the C library's threads
 * and of the dynamic linker. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_SAFE_POINT_H
#define LUGE_CLI_ATTACH_LINUX_SAFE_POINT_H

#include "cli/attach/linux/loan.h"

/* Whether this call waits for the outside world, which nothing does that holds those locks. */
bool safe_point_is_wait(const struct target *target, const struct system_call *call, uint64_t pc);

/* The loan has been prepared. It may be used for system calls, which are safe anywhere. `mappings`
 * and `inner_id` (proc.h) are from before the stop, to keep that short. */
bool safe_point_is_reached(struct loan *loan, const struct mappings *mappings, pid_t inner_id);

#endif
