#include "reader/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSES "<...>(...)"

enum { MOST_TRIES = 64 };

struct output {
	size_t size;
	jmp_buf too_long;
	char text[LONGEST_DEMANGLED + sizeof ELLIPSES];
};

static void append(const char *part, size_t size, void *context)
{
	struct output *output = context;

	if (size > LONGEST_DEMANGLED - output->size)
		longjmp(output->too_long, 1);
	if (size)
		memcpy(output->text + output->size, part, size);
	output->size += size;
}

static bool demangle_with(int (*demangler)(const char *, int, demangle_callbackref, void *),
			  const char *symbol, struct output *output)
{
	output->size = 0;
	if (setjmp(output->too_long))
		return false;
	return demangler(symbol, DMGL_PARAMS | DMGL_ANSI, append, output);
}

/* libiberty does not know all that new compilers put among template arguments. The name before
 * them says most, so each place where they might start is tried as the end of the symbol, which is
 * cut short in place. */
static bool demangle_start(char *symbol, struct output *output)
{
	const bool is_nested = symbol[2] == 'N';
	int tries = MOST_TRIES;

	for (size_t size = strlen(symbol); size && tries; size--) {
		if (symbol[size] != 'I')
			continue;
		symbol[size] = is_nested ? 'E' : '\0';
		symbol[size + 1] = '\0';
		if (demangle_with(cplus_demangle_v3_callback, symbol, output))
			return true;
		tries--;
	}
	return false;
}

bool demangle(const char *symbol, char **name)
{
	struct output output;
	const char *suffix = "";

	*name = NULL;
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return true;
	/* Rust goes first, since its legacy symbols are valid C++ too, hash and all. */
	if (!demangle_with(rust_demangle_callback, symbol, &output) &&
	    !demangle_with(cplus_demangle_v3_callback, symbol, &output)) {
		char *copy = strdup(symbol);

		if (!copy)
			return false;

		const bool is_found = symbol[1] == 'Z' && demangle_start(copy, &output);

		free(copy);
		if (!is_found)
			return true;
		suffix = ELLIPSES;
	}
	stpcpy(output.text + output.size, suffix);
	*name = strdup(output.text);
	return *name;
}
