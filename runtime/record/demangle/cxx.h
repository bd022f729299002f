/* The C++ library's own demangler, where the program has one. Implemented for each OS. */
#ifndef LUGE_RUNTIME_RECORD_DEMANGLE_CXX_H
#define LUGE_RUNTIME_RECORD_DEMANGLE_CXX_H

#include <stddef.h>

typedef char *luge_cxx_demangler(const char *mangled, char *buffer, size_t *size, int *status);

/* NULL if there is none. Takes no lock. */
luge_cxx_demangler *luge_cxx_demangler_at_hand(void);

/* Looks for a C++ library that the runtime was not linked to. It takes the dynamic linker's lock,
 * so the caller must be guarded and hold no lock. Does nothing once there is a demangler. */
void luge_cxx_demangler_find(void);

#endif
