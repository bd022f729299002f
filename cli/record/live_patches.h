/* Writes a plan's patches into a running process, and takes them out again. Implemented for each
 * OS. Both stop the process for a moment. What they cannot do, they remark on. */
#ifndef LUGE_CLI_RECORD_LIVE_PATCHES_H
#define LUGE_CLI_RECORD_LIVE_PATCHES_H

#include <stdint.h>
#include <sys/types.h>

/* From now on it is about the program that the process runs now, and no other that it may exec. */
struct live_patches *live_patches_open(pid_t pid);

/* Of the functions that are wanted in the plan at `address`. */
void live_patches_write(struct live_patches *patches, uint64_t address);

/* Undoes all that are not the runtime's own, even if a command that was killed wrote them. */
void live_patches_close(struct live_patches *patches);

#endif
