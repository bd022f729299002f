/* The Rust demangler: a small buffer must get the start of what a large one gets. */
#include "cli/core/memory.h"
#include "common/rust/demangle.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *symbol = format_text("%.*s", (int)size, (const char *)bytes);
	char whole[4096];
	char cut[23];

	if (luge_demangle_rust(symbol, whole, sizeof whole) &&
	    (!luge_demangle_rust(symbol, cut, sizeof cut) ||
	     strncmp(whole, cut, sizeof cut - 1) != 0))
		abort();
	free(symbol);
	return 0;
}
