/* A copy of a plan that lies in another process. */
#ifndef LUGE_CLI_RECORD_LINUX_REMOTE_PLAN_H
#define LUGE_CLI_RECORD_LINUX_REMOTE_PLAN_H

#include "common/plan.h"
#include "patcher/range.h"

/* Reads it through an open /proc/PID/mem, and checks its functions and patches, since the process
 * may have less rights than we do. `*code` is around all the patches, as linked. Returns NULL if it
 * cannot be read or is damaged; the caller frees it. */
struct luge_plan *remote_plan_read(int memory, uint64_t address, struct luge_range *code);

#endif
