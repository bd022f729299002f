/* What `luge export` and `luge view` check before they write. Each ends the program or returns. */
#ifndef LUGE_CLI_EXPORT_DESTINATION_H
#define LUGE_CLI_EXPORT_DESTINATION_H

#include "cli/input/input.h"

#include <stdio.h>

/* output_open(), unless `path` is one of the traces themselves. */
FILE *destination_open(const struct trace *trace, const char *path);

void require_allocations(const struct trace *trace);

/* Says why the trace is empty. The output is left as it was. */
_Noreturn void fail_empty(const struct input *input);

#endif
