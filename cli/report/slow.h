/* The output of `luge slowest`. */
#ifndef LUGE_CLI_REPORT_SLOW_H
#define LUGE_CLI_REPORT_SLOW_H

#include "reader/queries/slow_calls.h"

void slow_print_text(const struct trace *trace, const struct slow_calls *slow, const char *glob);
void slow_print_json(const struct trace *trace, const struct slow_calls *slow);

#endif
