#include "reader/symbols/demangle.h"

#include "common/demangle.h"

#include <stdlib.h>
#include <string.h>

bool demangle(const char *symbol, char **name)
{
	*name = NULL;
	if (!luge_may_be_mangled(symbol))
		return true;

	struct luge_demangler *demangler = malloc(sizeof *demangler);

	if (!demangler)
		return false;

	const char *text = luge_demangle(demangler, symbol);

	if (text != symbol)
		*name = strdup(text);
	free(demangler);
	return text == symbol || *name;
}
