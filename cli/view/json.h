/* The members of the page's JSON. Each is followed by a comma, so an object ends with one that is
 * written by hand. */
#ifndef LUGE_CLI_VIEW_JSON_H
#define LUGE_CLI_VIEW_JSON_H

#include "cli/core/buffer.h"

#include <stdio.h>

/* A text that is written in memory. It must not move while it is open. */
struct draft {
	FILE *stream;
	char *text; /* once it is closed, for the caller to free */
	size_t size;
};

FILE *draft_open(struct draft *draft);
void draft_close(struct draft *draft);

void write_number(FILE *json, const char *key, uint64_t value);

/* Made visible, and cut short if it is very long. */
void write_text(FILE *json, const char *key, const char *text);

/* The same with no key and no comma. */
void write_visible(FILE *json, const char *text);

/* Lists that are long and all numbers are varints, and stand in base64. */
void write_packed(FILE *json, const char *key, const struct buffer *buffer);

static inline size_t packed_size(size_t bytes)
{
	return (bytes * 4 + 2) / 3;
}

#endif
