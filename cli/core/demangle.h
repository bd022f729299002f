/* Symbols as their source spells them. */
#ifndef LUGE_CLI_CORE_DEMANGLE_H
#define LUGE_CLI_CORE_DEMANGLE_H

/* A C++ name with its parameters, or a Rust path without hashes; the caller frees it. NULL if the
 * symbol is not mangled, or is C++ and the command was built without libiberty. */
char *demangle(const char *symbol);

#endif
