/* Bytes in memory that grows. All zero is an empty buffer. */
#ifndef LUGE_CLI_CORE_BUFFER_H
#define LUGE_CLI_CORE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *bytes;
	size_t size;
	size_t capacity;
};

/* Room for `size` more bytes, at the end. The caller adds what it uses to `buffer->size`. */
uint8_t *buffer_room(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);

__attribute__((format(printf, 2, 3))) void buffer_print(struct buffer *buffer, const char *format,
							...);

/* The bytes with a NUL after them, until the buffer changes. */
char *buffer_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

enum { LONGEST_VARINT = 10 };

/* LEB128. The first returns the size. */
size_t encode_varint(uint8_t out[LONGEST_VARINT], uint64_t value);
void put_varint(struct buffer *buffer, uint64_t value);

#endif
