/* An executable or library as a file, ELF or Mach-O, for either CPU. Pure: it reads the bytes that
 * it is given, checks every offset and size in them, and allocates nothing. */
#ifndef LUGE_PATCHER_BINARY_BINARY_H
#define LUGE_PATCHER_BINARY_BINARY_H

#include "patcher/binary/contents.h"

/* Returns NULL, or a constant text that names what is wrong, such as "not an ELF or Mach-O file".
 * Of a universal file it takes the part for this machine's CPU, or else one for the other. */
const char *luge_binary_parse(struct luge_binary *binary, const void *bytes, size_t size);

/* Calls `visit` for each function that the file defines, from the full symbol table, or else from
 * the dynamic one. Several may share an address. */
void luge_binary_each_function(const struct luge_binary *binary, luge_symbol_visitor *visit,
			       void *context);

/* Calls `visit` for each library that the file names as needed. */
void luge_binary_each_library(const struct luge_binary *binary, luge_library_visitor *visit,
			      void *context);

/* Calls `visit` for each section of an ELF file that is loaded from it. */
void luge_binary_each_section(const struct luge_binary *binary, luge_section_visitor *visit,
			      void *context);

/* Whether `luge record` takes a file that has no sleds though --module does not name it. Shells and
 * launchers are stripped. */
static inline bool luge_binary_is_traced_unasked(const struct luge_binary *binary)
{
	return binary->format == LUGE_BINARY_ELF && binary->kind == LUGE_BINARY_EXECUTABLE &&
	       !binary->is_stripped;
}

/* The file's `size` bytes at `address`, or NULL if it does not hold them all. */
const uint8_t *luge_binary_at(const struct luge_binary *binary, uint64_t address, size_t size);

/* What the file holds from `address` to the end of that segment. */
struct luge_span luge_binary_from(const struct luge_binary *binary, uint64_t address);

#endif
