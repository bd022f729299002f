/* gcc makes variants of a function, and marks their symbols: f.isra.0, f.part.0.constprop.1. All go
 * by the function's own name. */
#ifndef LUGE_COMMON_CLONES_H
#define LUGE_COMMON_CLONES_H

#include <stdbool.h>
#include <string.h>

enum luge_clone_kind {
	LUGE_CLONE_NONE, /* the function itself, though LTO may have renamed it */
	LUGE_CLONE_COPY, /* takes some of the calls, and its parameters may differ */
	LUGE_CLONE_PART, /* the same, but only the end of it, which the beginning goes on to */
};

struct luge_clone {
	enum luge_clone_kind kind;
	const char *suffix; /* from its first dot; the end of the symbol, if it has none */
};

struct luge_clone luge_clone_of(const char *symbol);

/* Whether the symbol is such as f.cold, which holds the code of f that seldom runs. */
static inline bool luge_is_cold_part(const char *symbol)
{
	return strstr(symbol, ".cold");
}

#endif
