/* The C++ demangler, and what takes its names apart. Any text also serves as a name. */
#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "common/demangle.h"
#include "common/glob.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct luge_demangler demangler;
	char *symbol = format_text("%.*s", (int)size, (const char *)bytes);
	const char *name = luge_demangle(&demangler, symbol);
	const size_t width = 4 + size % 60;
	char *fitted = text_fit_name(name, width);
	char cut[23];

	luge_glob_matches_name("a::*b", name);
	if (text_width(fitted) > width ||
	    (luge_demangle_cxx(symbol, &demangler.cxx, cut, sizeof cut) &&
	     (name == symbol || strnlen(cut, sizeof cut) == sizeof cut)))
		abort();
	free(fitted);
	free(symbol);
	return 0;
}
