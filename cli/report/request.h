/* Checks of what the user asked a reading command for. Each ends the program if it makes no sense.
 */
#ifndef LUGE_CLI_REPORT_REQUEST_H
#define LUGE_CLI_REPORT_REQUEST_H

#include "cli/trace/trace.h"

/* The value of -n. 0 stands for all, which is SIZE_MAX. */
size_t request_limit(const char *value);

/* `value` must be among the NULL-ended choices. */
void request_choice(const char *flag, const char *value, const char *const *choices);

/* The glob must match a function of the trace. */
void request_function(struct trace *trace, const char *glob);

#endif
