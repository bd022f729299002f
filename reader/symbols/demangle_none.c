/* Without libiberty, only Rust's names can be read. */
#include "reader/symbols/demangle.h"

#include "common/rust/demangle.h"

#include <string.h>

bool demangle(const char *symbol, char **name)
{
	char text[LONGEST_DEMANGLED];

	*name = NULL;
	return !luge_demangle_rust(symbol, text, sizeof text) || (*name = strdup(text));
}
