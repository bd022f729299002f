/* Function names as people write them, for the runtime's filters. */
#ifndef LUGE_RUNTIME_DEMANGLE_DEMANGLE_H
#define LUGE_RUNTIME_DEMANGLE_DEMANGLE_H

#include <stddef.h>

/* Returns `buffer`, holding the name cut to fit, or `mangled` if that is no name it can read.
 * Rust names cost no allocation and a bounded stack. C++ names go to the program's own
 * __cxa_demangle, which calls malloc; without one they stay mangled. May change errno. */
const char *luge_demangle(const char *mangled, char *buffer, size_t size);

/* Looks for a C++ library that the runtime was not linked to. It takes the dynamic linker's lock,
 * so the caller must hold none. Does nothing once there is a demangler. */
void luge_demangle_find_cxx(void);

#endif
