/* clang leaves the sleds by itself, given XRay's flags. */
#ifndef LUGE_CLI_COMPILE_CLANG_H
#define LUGE_CLI_COMPILE_CLANG_H

#include "cli/core/words.h"

/* Completes `command`, which so far runs clang, with `arguments` and what gives sleds and the
 * runtime. */
void clang_complete_command(struct words *command, char *const *arguments);

#endif
