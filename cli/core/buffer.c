#include "cli/core/buffer.h"

#include "cli/core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
	if (buffer->size + size >= buffer->capacity)
		buffer->bytes =
			reserve(buffer->bytes, &buffer->capacity, buffer->size + size + 1, 1);
	return buffer->bytes + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), bytes, size);
	buffer->size += size;
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);

	va_end(arguments);
	va_start(arguments, format);
	vsnprintf((char *)buffer_room(buffer, size), size + 1, format, arguments);
	va_end(arguments);
	buffer->size += size;
}

char *buffer_text(struct buffer *buffer)
{
	*buffer_room(buffer, 0) = '\0';
	return (char *)buffer->bytes;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

size_t encode_varint(uint8_t out[LONGEST_VARINT], uint64_t value)
{
	size_t size = 0;

	for (; value > 0x7f; value >>= 7)
		out[size++] = (uint8_t)(value | 0x80);
	out[size++] = (uint8_t)value;
	return size;
}

void put_varint(struct buffer *buffer, uint64_t value)
{
	const size_t size = encode_varint(buffer_room(buffer, LONGEST_VARINT), value);

	buffer->size += size;
}
