/* Finding and running other programs. A command is NULL-ended, and looked for on PATH. */
#ifndef LUGE_CLI_CORE_PROGRAM_H
#define LUGE_CLI_CORE_PROGRAM_H

#include "cli/core/words.h"

/* The folders on PATH, in order. */
const struct words *program_folders(void);

bool program_is_runnable(const char *path);

/* The file that the shell would run for `name`, allocated, or NULL. A name with a slash stands. */
char *program_find(const char *name);

/* All that is left to read from `fd`, allocated, with a NUL after it. */
char *program_read_to_end(int fd, size_t *size);

enum program_capture { CAPTURE_OUTPUT, CAPTURE_OUTPUT_AND_ERRORS };

/* Runs a command with no input and returns what it printed, allocated. `*status` is its exit
 * status, or 128+N after signal N. Returns NULL, with errno set, if it could not be started. */
char *program_capture(char *const *command, enum program_capture what, int *status);

/* Becomes the command, or ends with a message. */
_Noreturn void program_become(char *const *command);

#endif
