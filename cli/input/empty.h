/* What a command says when it has found no call. */
#ifndef LUGE_CLI_INPUT_EMPTY_H
#define LUGE_CLI_INPUT_EMPTY_H

#include "cli/input/input.h"

/* Says in remarks why that is, and what to do. */
void explain_empty(const struct input *input);

#endif
