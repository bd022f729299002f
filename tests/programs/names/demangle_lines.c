/* Prints our name for each symbol on standard input, as c++filt prints its own. */
#include "common/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	static struct luge_demangler demangler;
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		char *rest = line;

		puts(luge_demangle(&demangler, strsep(&rest, "\n")));
	}
	free(line);
	return 0;
}
