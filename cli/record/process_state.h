/* What the OS says of another process. Implemented for each OS. */
#ifndef LUGE_CLI_RECORD_PROCESS_STATE_H
#define LUGE_CLI_RECORD_PROCESS_STATE_H

#include "cli/core/words.h"

#include <stdbool.h>
#include <sys/types.h>

/* Whether a signal or a debugger has stopped all its threads. False if that cannot be told. */
bool process_is_stopped(pid_t pid);

/* Adds paths to its program and, on Linux, to the libraries that it has loaded, each allocated. */
void process_add_binaries(pid_t pid, struct words *paths);

#endif
