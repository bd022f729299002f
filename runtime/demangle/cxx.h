/* The C++ library's own demangler, where the program has one. Each OS has a file that defines this
 * and luge_demangle_find_cxx(). */
#ifndef LUGE_RUNTIME_DEMANGLE_CXX_H
#define LUGE_RUNTIME_DEMANGLE_CXX_H

#include <stddef.h>

typedef char *luge_cxx_demangler(const char *mangled, char *buffer, size_t *size, int *status);

/* NULL if there is none. Takes no lock. */
luge_cxx_demangler *luge_cxx_demangler_at_hand(void);

#endif
