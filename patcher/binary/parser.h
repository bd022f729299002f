/* What the parser of each file format provides, and the checked reading that the parsers share. */
#ifndef LUGE_PATCHER_BINARY_PARSER_H
#define LUGE_PATCHER_BINARY_PARSER_H

#include "patcher/binary/contents.h"

#include <string.h>

#define LUGE_BINARY_UNKNOWN_CPU "built for a CPU other than x86_64 and arm64"

/* `parse` finds `bytes` and `size` set and the rest zero. `from` gives what the file holds from an
 * address to the end of its segment. */
struct luge_binary_parser {
	bool (*recognises)(struct luge_span file);
	const char *(*parse)(struct luge_binary *binary);
	void (*each_function)(const struct luge_binary *binary, luge_symbol_visitor *visit,
			      void *context);
	void (*each_library)(const struct luge_binary *binary, luge_library_visitor *visit,
			     void *context);
	struct luge_span (*from)(const struct luge_binary *binary, uint64_t address);
};

static inline struct luge_span luge_span_of(const struct luge_binary *binary)
{
	return (struct luge_span){ binary->bytes, binary->size };
}

/* None, unless `whole` holds all of it. */
static inline struct luge_span luge_span_part(struct luge_span whole, uint64_t offset,
					      uint64_t size)
{
	if (!whole.bytes || offset > whole.size || size > whole.size - offset)
		return (struct luge_span){ 0 };
	return (struct luge_span){ whole.bytes + offset, size };
}

static inline struct luge_span luge_span_from(struct luge_span whole, uint64_t offset)
{
	return luge_span_part(whole, offset, whole.size - offset);
}

/* Copies, because nothing in a file need be aligned. Zeroes `out` if the bytes are not there. */
static inline bool luge_span_read(struct luge_span whole, uint64_t offset, void *out, size_t size)
{
	const struct luge_span part = luge_span_part(whole, offset, size);

	if (part.bytes)
		memcpy(out, part.bytes, size);
	else
		memset(out, 0, size);
	return part.bytes;
}

/* Cuts a table after its last NUL, so that every offset within it starts a whole string. */
static inline struct luge_span luge_span_strings(struct luge_span table)
{
	while (table.size && table.bytes[table.size - 1])
		table.size--;
	return table;
}

/* `strings` comes from luge_span_strings(). An offset outside it gives "". */
static inline const char *luge_span_string(struct luge_span strings, uint64_t offset)
{
	return offset < strings.size ? (const char *)strings.bytes + offset : "";
}

/* Notes where the map is. Returns NULL, or what is wrong with it. */
const char *luge_binary_set_map(struct luge_binary *binary, uint64_t address, uint64_t offset,
				uint64_t size);

#endif
