/* What the OS says of another process. Implemented for each OS. */
#ifndef LUGE_CLI_RECORD_PROCESS_STATE_H
#define LUGE_CLI_RECORD_PROCESS_STATE_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether a signal or a debugger has stopped all its threads. False if that cannot be told. */
bool process_is_stopped(pid_t pid);

#endif
