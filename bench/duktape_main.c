/* usage: duktape SCRIPT ROUNDS. Runs a script, which finds the number in the global `rounds`. */
#include "duktape.h"

#include <stdio.h>
#include <stdlib.h>

static char script[1 << 16];

int main(int argc, char **argv)
{
	FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;

	if (!file) {
		fputs("usage: duktape SCRIPT ROUNDS\n", stderr);
		return 2;
	}
	const size_t size = fread(script, 1, sizeof script, file);

	fclose(file);

	duk_context *context = duk_create_heap_default();

	duk_push_int(context, (duk_int_t)strtol(argv[2], NULL, 10));
	duk_put_global_string(context, "rounds");

	const int failed = duk_peval_lstring(context, script, size);

	puts(duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
	return failed != 0;
}
