/* Allocation for the command, which ends with a message when memory runs out. */
#ifndef LUGE_CLI_CORE_MEMORY_H
#define LUGE_CLI_CORE_MEMORY_H

#include <stddef.h>

/* Zeroed room for `count` items. */
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t size);

/* Returns `items`, moved if need be, with room for `wanted` items. New room is zeroed. */
__attribute__((returns_nonnull)) void *reserve(void *items, size_t *capacity, size_t wanted,
					       size_t size);

__attribute__((format(printf, 1, 2), returns_nonnull)) char *format_text(const char *format, ...);

#endif
