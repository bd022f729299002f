/* ClickHouse's format RowBinary. An array is a varint of its length, and then its items. */
#ifndef LUGE_CLI_STORE_ROWS_H
#define LUGE_CLI_STORE_ROWS_H

#include "cli/core/buffer.h"

#include <stdbool.h>

void row_put_number(struct buffer *rows, uint64_t number);               /* UInt64 or Int64 */
void row_put_time(struct buffer *rows, uint64_t unix_ns);                /* DateTime */
void row_put_bytes(struct buffer *rows, const void *bytes, size_t size); /* String */
void row_put_text(struct buffer *rows, const char *text);

/* Whatever is read past the end is 0 or empty, and sets `is_cut`. */
struct row_reader {
	const uint8_t *at;
	size_t left;
	bool is_cut;
};

static inline struct row_reader rows_in(const struct buffer *buffer)
{
	return (struct row_reader){ .at = buffer->bytes, .left = buffer->size };
}

void row_take(struct row_reader *rows, void *out, size_t size);
uint64_t row_take_number(struct row_reader *rows);

/* Of an array. It is never more than the bytes that are left could hold. */
size_t row_take_length(struct row_reader *rows, size_t least_item_size);

/* The caller frees it. */
__attribute__((returns_nonnull)) char *row_take_text(struct row_reader *rows);

#endif
