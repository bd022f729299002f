#include "cli/view/json.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/text.h"
#include "reader/base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 2000 };

FILE *draft_open(struct draft *draft)
{
	draft->stream = open_memstream(&draft->text, &draft->size);
	if (!draft->stream)
		fail(OUT_OF_MEMORY);
	return draft->stream;
}

void draft_close(struct draft *draft)
{
	if (ferror(draft->stream) | fclose(draft->stream))
		fail(OUT_OF_MEMORY);
}

void write_number(FILE *json, const char *key, uint64_t value)
{
	fprintf(json, "\"%s\":%" PRIu64 ",", key, value);
}

void write_visible(FILE *json, const char *text)
{
	char *visible = text_visible(text, strnlen(text, LONGEST_TEXT));

	json_print_text(json, visible);
	free(visible);
}

void write_text(FILE *json, const char *key, const char *text)
{
	fprintf(json, "\"%s\":", key);
	write_visible(json, text);
	putc(',', json);
}

void write_packed(FILE *json, const char *key, const struct buffer *buffer)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char *text = allocate(packed_size(buffer->size) + 1, 1), *out = text;
	unsigned bits = 0, count = 0;

	for (size_t at = 0; at < buffer->size; at++) {
		bits = bits << 8 | buffer->bytes[at];
		for (count += 8; count >= 6; count -= 6)
			*out++ = digits[bits >> (count - 6) & 63];
	}
	if (count)
		*out = digits[bits << (6 - count) & 63];
	fprintf(json, "\"%s\":\"%s\",", key, text);
	free(text);
}
