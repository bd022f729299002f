/* The heap as the page takes it: see page/heap.js. */
#ifndef LUGE_CLI_VIEW_ALLOCATIONS_H
#define LUGE_CLI_VIEW_ALLOCATIONS_H

#include "cli/core/buffer.h"
#include "reader/queries/heap.h"

/* Appends the paths that lead to allocations, callers first, and then each function's peak. */
void encode_heap(const struct trace *trace, const struct heap *heap, struct buffer *out);

#endif
