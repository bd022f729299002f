/* Function names as people write them, for the runtime's filters. */
#ifndef LUGE_RUNTIME_RECORD_DEMANGLE_DEMANGLE_H
#define LUGE_RUNTIME_RECORD_DEMANGLE_DEMANGLE_H

#include <stddef.h>

/* Returns `buffer`, holding the name cut to fit, or `mangled` if that is no name it can read.
 * Rust names cost no allocation and a bounded stack. C++ names go to the program's own
 * __cxa_demangle, which calls malloc; without one they stay mangled. May change errno. */
const char *luge_demangle(const char *mangled, char *buffer, size_t size);

/* Looks for a C++ demangler, ahead of matching globs. No lock may be held. */
void luge_demangle_prepare(void);

#endif
