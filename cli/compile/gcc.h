/* gcc has no sleds of its own. It is made to run cli/assemble in place of its assembler. */
#ifndef LUGE_CLI_COMPILE_GCC_H
#define LUGE_CLI_COMPILE_GCC_H

#include "cli/core/words.h"

/* Completes `command`, which so far runs gcc, with `arguments` and what gives sleds and the
 * runtime. Sets the wrapper's variable in the environment. Ends with a message if this gcc cannot
 * serve. */
void gcc_complete_command(struct words *command, char *const *arguments);

#endif
