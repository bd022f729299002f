#include "common/glob.h"

#include <stddef.h>
#include <string.h>

enum { LONGEST_BARE_NAME = 512 };

/* Returns the rest of the glob if its first item, which is no star, accepts `c`. */
static const char *match_one(const char *glob, unsigned char c)
{
	if (*glob == '?')
		return glob + 1;
	if (*glob == '[') {
		const bool negated = glob[1] == '!' || glob[1] == '^';
		const unsigned char *item = (const unsigned char *)glob + 1 + negated;
		const char *close = *item && *item != ']' ? strchr((const char *)item, ']') : NULL;
		bool found = false;

		for (; close && (const char *)item < close; item++) {
			const unsigned char low = *item;

			if (item[1] == '-' && (const char *)item + 2 < close)
				item += 2;
			found |= low <= c && c <= *item;
		}
		if (close)
			return found != negated ? close + 1 : NULL;
	}
	if (*glob == '\\' && glob[1])
		glob++;
	return (unsigned char)*glob == c ? glob + 1 : NULL;
}

static bool matches(const char *glob, const char *text, const char *end)
{
	const char *after_star = NULL;
	const char *star_took = NULL;

	while (text < end) {
		if (*glob == '*') {
			after_star = ++glob;
			star_took = text;
			continue;
		}
		glob = *glob ? match_one(glob, (unsigned char)*text++) : NULL;
		if (!glob) {
			if (!after_star)
				return false;
			glob = after_star;
			text = ++star_took;
		}
	}
	return !glob[strspn(glob, "*")];
}

/* Where the parameter list opens, or the end of the name if it has none. */
static const char *parameters_of(const char *name, const char *end)
{
	const char *at = strrchr(name, ')');
	int depth = 0;

	if (!at || strpbrk(at, ":>}"))
		return end;
	for (; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return end;
}

/* Tries the name without its return type: with template arguments, then without them. */
static bool matches_bare(const char *glob, const char *name, const char *end)
{
	char bare[LONGEST_BARE_NAME];
	const char *start = name;
	size_t size = 0;
	int templates = 0;
	int brackets = 0;
	bool in_operator = false;

	for (const char *at = name; at < end && size < sizeof bare; at++) {
		if (!templates && !strncmp(at, "operator", 8) && at[8] && strchr(" <>-", at[8]))
			in_operator = true;
		if (!in_operator) {
			if (!strncmp(at, "[abi:", 5) && strchr(at, ']')) {
				at = strchr(at, ']');
				continue;
			}
			brackets += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
			/* Rust writes name::<T>. */
			if (!templates && *at == '<' && size > 2 && bare[size - 1] == ':' &&
			    at[-2] == ':')
				size -= 2;
			templates += *at == '<';
			if (templates) {
				templates -= *at == '>' && at[-1] != '-';
				continue;
			}
			if (*at == ' ' && !brackets) {
				start = at + 1;
				size = 0;
				continue;
			}
		}
		bare[size++] = *at;
	}
	return matches(glob, start, end) ||
	       (size < sizeof bare && matches(glob, bare, bare + size));
}

bool luge_glob_matches_name(const char *glob, const char *name)
{
	const char *end = name + strlen(name);

	if (!strcmp(glob, name) || matches(glob, name, end))
		return true;
	if (!strpbrk(name, "(<"))
		return false;
	end = parameters_of(name, end);
	return matches(glob, name, end) || matches_bare(glob, name, end);
}
