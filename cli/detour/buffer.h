/* Bytes that are being put together. It starts zeroed, and `bytes` is the caller's to free. */
#ifndef LUGE_CLI_DETOUR_BUFFER_H
#define LUGE_CLI_DETOUR_BUFFER_H

#include "cli/core/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct buffer {
	uint8_t *bytes;
	size_t size;
	size_t capacity;
};

/* Returns where they begin. */
static inline uint32_t buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	const size_t place = buffer->size;

	buffer->bytes = reserve(buffer->bytes, &buffer->capacity, place + size, 1);
	if (size)
		memcpy(buffer->bytes + place, bytes, size);
	buffer->size += size;
	return (uint32_t)place;
}

#define BUFFER_ADD(buffer, type, ...) \
	buffer_add(buffer, (const type[]){ __VA_ARGS__ }, sizeof((const type[]){ __VA_ARGS__ }))

static inline void buffer_align(struct buffer *buffer, size_t alignment, uint8_t filler)
{
	while (buffer->size % alignment)
		buffer_add(buffer, &filler, 1);
}

#endif
