/* Reaching the runtime of a process that does not listen. Implemented for each OS. */
#ifndef LUGE_CLI_ATTACH_ATTACH_H
#define LUGE_CLI_ATTACH_ATTACH_H

#include <sys/types.h>

/* Loads the runtime into the process if it has none. Gives a channel (common/channel.h) to its
 * control thread, which waits for a request until the channel is closed. Returns NULL, or the cause
 * of the failure and its cure. */
const char *process_attach(pid_t pid, int *channel);

#endif
