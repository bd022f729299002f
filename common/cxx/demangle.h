/* C++ symbols of the Itanium ABI as names, spelt as `c++filt -i` spells them. */
#ifndef LUGE_COMMON_CXX_DEMANGLE_H
#define LUGE_COMMON_CXX_DEMANGLE_H

#include "common/cxx/tree.h"

#include <stdbool.h>
#include <stddef.h>

/* Writes the name, NUL-ended, or returns false. A name that does not fit has "..." for its inner
 * template arguments, then for all of them and its parameters, and only then is cut. "..." also
 * stands for the rest of a symbol that is nested too deeply or has a code that is not known.
 * Constraints are left out. Allocates nothing; its time and its recursion are bounded. */
bool luge_demangle_cxx(const char *symbol, struct luge_cxx_memory *memory, char *buffer,
		       size_t size);

#endif
