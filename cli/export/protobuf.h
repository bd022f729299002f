/* Protocol buffers' wire format. */
#ifndef LUGE_CLI_EXPORT_PROTOBUF_H
#define LUGE_CLI_EXPORT_PROTOBUF_H

#include "cli/core/buffer.h"

void put_number(struct buffer *buffer, unsigned field, uint64_t value);
void put_fixed(struct buffer *buffer, unsigned field, uint64_t bits); /* as of a double */
void put_bytes(struct buffer *buffer, unsigned field, const void *bytes, size_t size);

/* A string field must be UTF-8, so this writes any bytes as text_visible() spells them. */
void put_visible(struct buffer *buffer, unsigned field, const char *bytes, size_t size);
void put_text(struct buffer *buffer, unsigned field, const char *text);

/* What is put between these two is a nested message or a packed list. */
size_t open_field(struct buffer *buffer, unsigned field);
void close_field(struct buffer *buffer, size_t opened);

#endif
