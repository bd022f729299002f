#include "cli/export/protobuf.h"

#include "cli/core/text.h"

#include <stdlib.h>
#include <string.h>

enum { WIRE_VARINT = 0, WIRE_FIXED = 1, WIRE_SIZED = 2 };

void put_number(struct buffer *buffer, unsigned field, uint64_t value)
{
	put_varint(buffer, field << 3 | WIRE_VARINT);
	put_varint(buffer, value);
}

void put_fixed(struct buffer *buffer, unsigned field, uint64_t bits)
{
	put_varint(buffer, field << 3 | WIRE_FIXED);
	buffer_append(buffer, &bits, sizeof bits);
}

void put_bytes(struct buffer *buffer, unsigned field, const void *bytes, size_t size)
{
	put_varint(buffer, field << 3 | WIRE_SIZED);
	put_varint(buffer, size);
	buffer_append(buffer, bytes, size);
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
