#include "reader/base/shell.h"

#include <string.h>

char *join_for_shell(struct pool *pool, const char *const *words, size_t count)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";
	size_t bytes = count;

	for (size_t at = 0; at < count; at++)
		bytes += strlen(words[at]);

	char *command = pool_allocate(pool, bytes + 1, sizeof "'\\''");
	char *out = command;

	for (size_t at = 0; at < count; at++) {
		const char *quote = *words[at] && !words[at][strspn(words[at], plain)] ? "" : "'";

		out = stpcpy(stpcpy(out, at ? " " : ""), quote);
		for (const char *c = words[at]; *c; c++) {
			if (*c == '\'')
				out = stpcpy(out, "'\\'");
			*out++ = *c;
		}
		out = stpcpy(out, quote);
	}
	return command;
}
