#include "patcher/binary_format.h"

static const struct luge_binary_reader *const readers[] = {
	[LUGE_BINARY_ELF] = &luge_elf_reader,
	[LUGE_BINARY_MACHO] = &luge_macho_reader,
};

const char *luge_binary_parse(struct luge_binary *binary, const void *bytes, size_t size)
{
	*binary = (struct luge_binary){ .bytes = bytes, .size = size };
	for (int format = LUGE_BINARY_ELF; format <= LUGE_BINARY_MACHO; format++) {
		if (readers[format]->recognises(luge_span_of(binary))) {
			binary->format = format;
			return readers[format]->parse(binary);
		}
	}
	return "not an ELF or Mach-O file";
}

const char *luge_binary_set_map(struct luge_binary *binary, uint64_t address, uint64_t offset,
				uint64_t size)
{
	const struct luge_span map = luge_span_part(luge_span_of(binary), offset, size);

	if (!map.bytes)
		return "its sled map lies beyond the end of the file";
	if (size % LUGE_SLED_MAP_ROW)
		return "its sled map does not consist of whole rows";
	binary->sleds = (struct luge_sled_map){ map.bytes, address, size / LUGE_SLED_MAP_ROW };
	return NULL;
}

void luge_binary_each_function(const struct luge_binary *binary, luge_symbol_visitor *visit,
			       void *context)
{
	readers[binary->format]->each_function(binary, visit, context);
}

void luge_binary_each_library(const struct luge_binary *binary, luge_library_visitor *visit,
			      void *context)
{
	readers[binary->format]->each_library(binary, visit, context);
}

const uint8_t *luge_binary_at(const struct luge_binary *binary, uint64_t address, size_t size)
{
	return luge_span_part(readers[binary->format]->from(binary, address), 0, size).bytes;
}
