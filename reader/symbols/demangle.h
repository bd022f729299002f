/* Symbols as their source spells them. */
#ifndef LUGE_READER_SYMBOLS_DEMANGLE_H
#define LUGE_READER_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Back references let a short symbol stand for a name of any length. */
enum { LONGEST_DEMANGLED = 64 << 10 };

/* Sets `*name` to a C++ name with its parameters, or a Rust path without hashes, for the caller to
 * free(). Sets it to NULL if the symbol is not mangled, or is C++ and libiberty was not built in.
 * Returns false if memory ran out. */
bool demangle(const char *symbol, char **name);

#endif
