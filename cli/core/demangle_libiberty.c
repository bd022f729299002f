#include "cli/core/demangle.h"

#include "cli/core/memory.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* Back references let a short symbol stand for a name of any length. */
enum { LONGEST_NAME = 64 << 10 };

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

char *demangle(const char *symbol)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return NULL;
	/* Rust goes first, since its legacy symbols are valid C++ too, hash and all. */
	if (!demangle_with(rust_demangle_callback, symbol) &&
	    !demangle_with(cplus_demangle_v3_callback, symbol))
		return NULL;
	return format_text("%.*s", (int)name.size, name.text);
}
