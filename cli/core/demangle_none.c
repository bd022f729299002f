#include "cli/core/demangle.h"

#include <stddef.h>

char *demangle(const char *symbol)
{
	(void)symbol;
	return NULL;
}
