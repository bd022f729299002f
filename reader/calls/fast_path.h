/* Reads nearly all of a trace: entries of plain callees, and exits of the innermost frame. */
#ifndef LUGE_READER_CALLS_FAST_PATH_H
#define LUGE_READER_CALLS_FAST_PATH_H

#include "reader/calls/stack.h"

/* Each takes events of its one kind from the stack's cursor. It stops by `limit`, and at the first
 * record that is anything else. An event is coarse if its time is `coarse_time`. */
void fast_path_read_exact(struct stack *stack, const uint32_t *limit);
void fast_path_read_coarse(struct stack *stack, const uint32_t *limit);

#endif
