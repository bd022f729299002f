#include "common/rust/demangle.h"

#include "common/rust/legacy.h"
#include "common/rust/v0.h"

#include <string.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the parser */
bool luge_demangle_rust(const char *symbol, char *buffer, size_t size)
{
	const bool is_v0 = !strncmp(symbol, "_R", 2);

	if (!size || (!is_v0 && strncmp(symbol, "_ZN", 3) != 0))
		return false;
	symbol += is_v0 ? 2 : 3;

	struct luge_rust_parser parser = {
		.symbol = { symbol, is_v0 ? strcspn(symbol, ".") : strlen(symbol) },
		.name = buffer,
		.out = buffer,
		.room = size - 1,
	};

	if (is_v0)
		luge_rust_print_v0(&parser);
	else
		luge_rust_print_legacy(&parser);
	*parser.out = '\0';
	return !parser.is_bad;
}
