#include "common/demangle.h"

#include "common/clones.h"
#include "common/rust/demangle.h"

#include <string.h>

bool luge_may_be_mangled(const char *symbol)
{
	return (symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R')) ||
	       *luge_clone_of(symbol).suffix;
}

const char *luge_demangle(struct luge_demangler *demangler, const char *symbol)
{
	const size_t stem_size = (size_t)(luge_clone_of(symbol).suffix - symbol);
	char *name = demangler->name;

	if (symbol[stem_size] && stem_size < sizeof demangler->stem) {
		memcpy(demangler->stem, symbol, stem_size);
		demangler->stem[stem_size] = '\0';
		symbol = demangler->stem;
	}
	/* Rust goes first, since its legacy symbols are valid C++ too, hash and all. */
	if (luge_demangle_rust(symbol, name, sizeof demangler->name) ||
	    luge_demangle_cxx(symbol, &demangler->cxx, name, sizeof demangler->name))
		return name;
	return symbol;
}
