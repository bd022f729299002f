/* The heap of the selected calls, for a report or an export. */
#ifndef LUGE_CLI_INPUT_HEAP_H
#define LUGE_CLI_INPUT_HEAP_H

#include "cli/input/input.h"
#include "reader/queries/heap.h"

/* heap_build(), with a remark if it is empty or its live blocks are in doubt. */
struct heap *input_heap(struct input *input);

#endif
