/* Marks and custom events as text. */
#ifndef LUGE_CLI_REPORT_POINTS_H
#define LUGE_CLI_REPORT_POINTS_H

#include "reader/calls/visitor.h"
#include "reader/index/trace.h"

/* "mark", "custom", "pause" and so on. */
const char *point_kind_name(enum point_kind kind);

/* Prints the point in a few words, such as: mark "request 7". */
void point_print(const struct trace *trace, const struct trace_point *point);

#endif
