/* Checks the arguments of a reading command. A bad one ends the program. */
#ifndef LUGE_CLI_REPORT_REQUEST_H
#define LUGE_CLI_REPORT_REQUEST_H

#include "cli/input/input.h"

/* The value of -n. 0 stands for all, which is SIZE_MAX. */
size_t request_limit(const char *value);

/* The place of `word` in a NULL-ended list; that of the NULL if it is not there. */
size_t place_in(const char *const *words, const char *word);

/* `value` must be among the NULL-ended choices. */
void request_choice(const char *flag, const char *value, const char *const *choices);

/* The glob must match a function of the trace. */
void request_function(const struct input *input, const char *glob);

#endif
