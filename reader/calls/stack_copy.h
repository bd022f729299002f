/* Copies of a stack, from which a later walk can go on. */
#ifndef LUGE_READER_CALLS_STACK_COPY_H
#define LUGE_READER_CALLS_STACK_COPY_H

#include "reader/calls/frames.h"

/* The memory that stack_detach() would take. */
size_t stack_copy_size(const struct stack *stack);

/* Takes a stack that was copied by assignment, and gives it arrays of its own in `pool`. */
void stack_detach(struct stack *copy, struct pool *pool);

#endif
