/* What a command says when it has found no call of a function that the user named. */
#ifndef LUGE_CLI_INPUT_UNCALLED_H
#define LUGE_CLI_INPUT_UNCALLED_H

#include "cli/input/input.h"

/* Whether the trace knows of a function that matches, called or not. */
bool has_function(const struct trace *trace, const char *glob);

/* Says in remarks why that is. */
void explain_uncalled(const struct input *input, const char *glob);

#endif
