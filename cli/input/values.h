/* A call's values, as text and as JSON. */
#ifndef LUGE_CLI_INPUT_VALUES_H
#define LUGE_CLI_INPUT_VALUES_H

#include "cli/input/input.h"
#include "reader/calls/values.h"

#include <stdio.h>

/* Any bytes, as the label of a value may be. The caller frees it, as it does the next two. */
char *value_label(const struct trace_point *value);

/* A string stands as its bytes made visible, with no quotes; all else as people would write it. */
char *value_text(const struct trace *trace, const struct trace_point *value);

/* Safe for a terminal, such as: key = "user:7", return = 0 */
char *values_text(const struct trace *trace, const struct trace_point *values, size_t count);

/* The members of an object, with commas between them. Integers and floats are numbers, unless they
 * are too large to be exact in a double and `is_for_doubles` is set. */
void json_print_values(FILE *out, const struct trace *trace, const struct call_values *values,
		       bool is_for_doubles);

#endif
