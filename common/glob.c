#include "common/glob.h"

#include "common/name_parts.h"
#include "common/path.h"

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

/* Tries the name without its template arguments and ABI tags. */
static bool matches_bare(const char *glob, const char *name, const char *end)
{
	char bare[LONGEST_BARE_NAME];
	size_t size = 0;

	for (const char *at = name; at && at < end;) {
		/* Rust writes name::<T>. */
		if (!strncmp(at, "::<", 3))
			at += 2;
		if (*at == '<' || !strncmp(at, "[abi:", 5)) {
			at = luge_name_skip_brackets(at);
			continue;
		}

		const char *next = luge_name_skip_operator(name, at);
		const size_t piece = next == at ? 1 : next - at;

		if (piece > sizeof bare - size)
			return false;
		memcpy(bare + size, at, piece);
		/* The space in `operator< <T>` goes with the arguments. */
		size += piece - (next != at && next[-1] == ' ');
		at += piece;
	}
	return matches(glob, bare, bare + size);
}

bool luge_glob_matches_name(const char *glob, const char *name)
{
	const char *end = name + strlen(name);

	if (!strcmp(glob, name) || matches(glob, name, end))
		return true;
	if (!strpbrk(name, "(<"))
		return false;

	const struct luge_name_parts parts = luge_name_split(name);

	return matches(glob, name, parts.parameters) ||
	       (parts.path != name &&
		(matches(glob, parts.path, end) || matches(glob, parts.path, parts.parameters))) ||
	       matches_bare(glob, parts.path, parts.parameters);
}

bool luge_glob_matches_file(const char *glob, const char *path)
{
	const char *name = base_name(path);

	glob = base_name(glob);
	for (const char *end = name + strlen(name); end > name; end--) {
		const char *rest = strncmp(end, ".so", 3) ? end : end + 3;

		if ((!*rest || *rest == '.') && !rest[strspn(rest, ".0123456789")] &&
		    matches(glob, name, end))
			return true;
	}
	return !strcmp(glob, name);
}
