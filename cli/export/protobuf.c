#include "cli/export/protobuf.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"

#include <stdlib.h>
#include <string.h>

enum { WIRE_VARINT = 0, WIRE_FIXED = 1, WIRE_SIZED = 2, LONGEST_VARINT = 10 };

uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
	if (buffer->size + size >= buffer->capacity)
		buffer->bytes =
			reserve(buffer->bytes, &buffer->capacity, buffer->size + size + 1, 1);
	return buffer->bytes + buffer->size;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

static size_t encode_varint(uint8_t *out, uint64_t value)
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

void put_number(struct buffer *buffer, unsigned field, uint64_t value)
{
	put_varint(buffer, field << 3 | WIRE_VARINT);
	put_varint(buffer, value);
}

void put_fixed(struct buffer *buffer, unsigned field, uint64_t bits)
{
	put_varint(buffer, field << 3 | WIRE_FIXED);
	memcpy(buffer_room(buffer, sizeof bits), &bits, sizeof bits);
	buffer->size += sizeof bits;
}

void put_bytes(struct buffer *buffer, unsigned field, const void *bytes, size_t size)
{
	put_varint(buffer, field << 3 | WIRE_SIZED);
	put_varint(buffer, size);
	memcpy(buffer_room(buffer, size), bytes, size);
	buffer->size += size;
}

void put_visible(struct buffer *buffer, unsigned field, const char *bytes, size_t size)
{
	char *visible = text_visible(bytes, size);

	put_bytes(buffer, field, visible, strlen(visible));
	free(visible);
}

void put_text(struct buffer *buffer, unsigned field, const char *text)
{
	put_visible(buffer, field, text, strlen(text));
}

/* Leaves one byte for the length, which is enough for nearly every message. */
size_t open_field(struct buffer *buffer, unsigned field)
{
	put_bytes(buffer, field, "", 0);
	return buffer->size;
}

void close_field(struct buffer *buffer, size_t opened)
{
	const size_t size = buffer->size - opened;

	if (size <= 0x7f) {
		buffer->bytes[opened - 1] = (uint8_t)size;
		return;
	}

	uint8_t length[LONGEST_VARINT];
	const size_t more = encode_varint(length, size) - 1;

	buffer_room(buffer, more);
	memmove(buffer->bytes + opened + more, buffer->bytes + opened, size);
	memcpy(buffer->bytes + opened - 1, length, more + 1);
	buffer->size += more;
}
