/* Without libiberty, only Rust's names can be read. */
#include "cli/core/demangle.h"

#include "cli/core/memory.h"
#include "common/rust/demangle.h"

char *demangle(const char *symbol)
{
	static char name[64 << 10];

	return luge_demangle_rust(symbol, name, sizeof name) ? format_text("%s", name) : NULL;
}
