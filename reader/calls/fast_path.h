/* Reads nearly all of a trace: entries of plain callees, and exits of the innermost frame. */
#ifndef LUGE_READER_CALLS_FAST_PATH_H
#define LUGE_READER_CALLS_FAST_PATH_H

#include "reader/calls/stack.h"

/* Each takes events of its one kind from the stack's cursor. It stops by `limit`, and at the first
 * record that is anything else. `calls` are the stack's own, or others that have the same calls
 * open. The next event must be by `until_ns`, and no later one is taken. */
void fast_path_read_exact(struct stack *stack, struct calls *calls, const uint32_t *limit,
			  uint64_t until_ns);
void fast_path_read_coarse(struct stack *stack, struct calls *calls, const uint32_t *limit);

#endif
