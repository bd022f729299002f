#include "common/clones.h"

#include <stdbool.h>
#include <string.h>

static const struct {
	const char *text; /* a number may follow */
	enum luge_clone_kind kind;
} marks[] = {
	{ ".isra.", LUGE_CLONE_COPY },      { ".constprop.", LUGE_CLONE_COPY },
	{ ".part.", LUGE_CLONE_PART },      { ".lto_priv.", LUGE_CLONE_NONE },
	{ ".localalias", LUGE_CLONE_NONE }, { ".localalias.", LUGE_CLONE_NONE },
};

/* Moves the suffix back over the mark before it. Returns false if there is none. */
static bool take_mark(const char *symbol, struct luge_clone *clone)
{
	const char *end = clone->suffix;

	while (end > symbol && end[-1] >= '0' && end[-1] <= '9')
		end--;
	for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
		const size_t size = strlen(marks[i].text);
		const bool wants_number = marks[i].text[size - 1] == '.';

		if ((size_t)(end - symbol) <= size || wants_number != (end < clone->suffix) ||
		    memcmp(end - size, marks[i].text, size) != 0)
			continue;
		clone->suffix = end - size;
		if (marks[i].kind > clone->kind)
			clone->kind = marks[i].kind;
		return true;
	}
	return false;
}

struct luge_clone luge_clone_of(const char *symbol)
{
	struct luge_clone clone = { LUGE_CLONE_NONE, symbol + strlen(symbol) };

	while (take_mark(symbol, &clone))
		continue;
	return clone;
}
