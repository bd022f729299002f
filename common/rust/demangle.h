/* Rust symbols as paths without hashes, such as app::parse, spelt as libiberty spells them. */
#ifndef LUGE_COMMON_RUST_DEMANGLE_H
#define LUGE_COMMON_RUST_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

/* Reads the legacy mangling and v0, ignoring a suffix such as .llvm.123. Writes the name, cut to
 * fit and NUL-ended, or returns false. One that is nested too deeply ends in "...". Allocates
 * nothing, and its recursion is bounded. */
bool luge_demangle_rust(const char *symbol, char *buffer, size_t size);

#endif
