/* For each symbol on standard input, prints our name for it, a tab, and libiberty's. */
#include "common/rust/demangle.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	static char symbol[1 << 16];
	static char ours[1 << 20];

	while (scanf("%65535s", symbol) == 1) {
		char *theirs = rust_demangle(symbol, DMGL_PARAMS);

		printf("%s\t%s\n", luge_demangle_rust(symbol, ours, sizeof ours) ? ours : "",
		       theirs ? theirs : "");
		free(theirs);
	}
	return 0;
}
