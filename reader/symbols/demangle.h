/* Symbols as their source spells them. */
#ifndef LUGE_READER_SYMBOLS_DEMANGLE_H
#define LUGE_READER_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Sets `*name` to what luge_demangle() gives, for the caller to free(), or to NULL if the symbol is
 * not mangled. Returns false if memory ran out. */
bool demangle(const char *symbol, char **name);

#endif
