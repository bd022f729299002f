#include "patcher/binary/binary.h"

#include "patcher/binary/elf.h"
#include "patcher/binary/macho.h"

static const struct luge_binary_parser *const parsers[] = {
	[LUGE_BINARY_ELF] = &luge_elf_parser,
	[LUGE_BINARY_MACHO] = &luge_macho_parser,
};

const char *luge_binary_parse(struct luge_binary *binary, const void *bytes, size_t size)
{
	*binary = (struct luge_binary){ .bytes = bytes, .size = size };
	for (int format = LUGE_BINARY_ELF; format <= LUGE_BINARY_MACHO; format++) {
		if (parsers[format]->recognises(luge_span_of(binary))) {
			binary->format = format;
			return parsers[format]->parse(binary);
		}
	}
	return "not an ELF or Mach-O file";
}

void luge_binary_each_function(const struct luge_binary *binary, luge_symbol_visitor *visit,
			       void *context)
{
	parsers[binary->format]->each_function(binary, visit, context);
}

void luge_binary_each_library(const struct luge_binary *binary, luge_library_visitor *visit,
			      void *context)
{
	parsers[binary->format]->each_library(binary, visit, context);
}

const uint8_t *luge_binary_at(const struct luge_binary *binary, uint64_t address, size_t size)
{
	return luge_span_part(luge_binary_from(binary, address), 0, size).bytes;
}

void luge_binary_each_section(const struct luge_binary *binary, luge_section_visitor *visit,
			      void *context)
{
	if (binary->format == LUGE_BINARY_ELF)
		luge_elf_each_section(binary, visit, context);
}

struct luge_span luge_binary_from(const struct luge_binary *binary, uint64_t address)
{
	return parsers[binary->format]->from(binary, address);
}
