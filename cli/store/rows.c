#include "cli/store/rows.h"

#include "cli/core/memory.h"

#include <string.h>

void row_put_number(struct buffer *rows, uint64_t number)
{
	buffer_append(rows, &number, sizeof number);
}

void row_put_time(struct buffer *rows, uint64_t unix_ns)
{
	const uint32_t seconds = (uint32_t)(unix_ns / 1000000000);

	buffer_append(rows, &seconds, sizeof seconds);
}

void row_put_bytes(struct buffer *rows, const void *bytes, size_t size)
{
	put_varint(rows, size);
	buffer_append(rows, bytes, size);
}

void row_put_text(struct buffer *rows, const char *text)
{
	row_put_bytes(rows, text, strlen(text));
}

static void cut_off(struct row_reader *rows)
{
	rows->is_cut = true;
	rows->left = 0;
}

void row_take(struct row_reader *rows, void *out, size_t size)
{
	if (size > rows->left) {
		cut_off(rows);
	} else if (size) {
		memcpy(out, rows->at, size);
		rows->at += size;
		rows->left -= size;
	}
}

uint64_t row_take_number(struct row_reader *rows)
{
	uint64_t number = 0;

	row_take(rows, &number, sizeof number);
	return number;
}

size_t row_take_length(struct row_reader *rows, size_t least_item_size)
{
	uint64_t length = 0;
	uint8_t byte = 0x80;

	for (int shift = 0; shift < 64 && byte & 0x80 && !rows->is_cut; shift += 7) {
		row_take(rows, &byte, 1);
		length |= (uint64_t)(byte & 0x7f) << shift;
	}
	if (length <= rows->left / least_item_size)
		return length;
	cut_off(rows);
	return 0;
}

char *row_take_text(struct row_reader *rows)
{
	const size_t size = row_take_length(rows, 1);
	char *text = allocate(size + 1, 1);

	row_take(rows, text, size);
	return text;
}
