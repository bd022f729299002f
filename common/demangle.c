#include "common/demangle.h"

#include "common/rust/demangle.h"

bool luge_may_be_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

const char *luge_demangle(struct luge_demangler *demangler, const char *symbol)
{
	char *name = demangler->name;

	/* Rust goes first, since its legacy symbols are valid C++ too, hash and all. */
	if (luge_demangle_rust(symbol, name, sizeof demangler->name) ||
	    luge_demangle_cxx(symbol, &demangler->cxx, name, sizeof demangler->name))
		return name;
	return symbol;
}
