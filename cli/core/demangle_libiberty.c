#include "cli/core/demangle.h"

#include "cli/core/memory.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Back references let a short symbol stand for a name of any length. */
enum { LONGEST_NAME = 64 << 10, MOST_TRIES = 64 };

static struct {
	char text[LONGEST_NAME];
	size_t size;
	jmp_buf too_long;
} name;

static void append(const char *part, size_t size, void *context)
{
	(void)context;
	if (size > sizeof name.text - name.size)
		longjmp(name.too_long, 1);
	if (size)
		memcpy(name.text + name.size, part, size);
	name.size += size;
}

static bool demangle_with(int (*demangler)(const char *, int, demangle_callbackref, void *),
			  const char *symbol)
{
	name.size = 0;
	if (setjmp(name.too_long))
		return false;
	return demangler(symbol, DMGL_PARAMS | DMGL_ANSI, append, NULL);
}

/* libiberty does not know all that new compilers put among template arguments. The name before
 * them says most, so each place where they might start is tried as the end of the symbol. */
static char *demangle_start(const char *symbol)
{
	bool is_found = false;
	int tries = MOST_TRIES;

	for (size_t size = strlen(symbol); size && tries && !is_found; size--) {
		if (symbol[size] != 'I')
			continue;

		char *start = format_text("%.*s%s", (int)size, symbol, symbol[2] == 'N' ? "E" : "");

		is_found = demangle_with(cplus_demangle_v3_callback, start);
		free(start);
		tries--;
	}
	return is_found ? format_text("%.*s<...>(...)", (int)name.size, name.text) : NULL;
}

char *demangle(const char *symbol)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return NULL;
	/* Rust goes first, since its legacy symbols are valid C++ too, hash and all. */
	if (!demangle_with(rust_demangle_callback, symbol) &&
	    !demangle_with(cplus_demangle_v3_callback, symbol))
		return symbol[1] == 'Z' ? demangle_start(symbol) : NULL;
	return format_text("%.*s", (int)name.size, name.text);
}
