#include "common/typography.h"

#include <string.h>

/* The size of whichever of the NULL-ended `choices` starts `text`, or 0. */
static size_t match(const char *text, const char *const *choices)
{
	for (; *choices; choices++)
		if (!strncmp(text, *choices, strlen(*choices)))
			return strlen(*choices);
	return 0;
}

size_t luge_space_size(const char *text)
{
	/* No-break, en, em, figure, thin, zero-width, narrow, ideographic; the byte order mark. */
	static const char *const wide[] = { u8"\u00a0", u8"\u2002", u8"\u2003", u8"\u2007",
					    u8"\u2009", u8"\u200b", u8"\u202f", u8"\u3000",
					    u8"\ufeff", NULL };

	if (*text & 0x80)
		return match(text, wide);
	return *text && strchr(LUGE_ASCII_SPACES, *text);
}

const char *luge_skip_spaces(const char *text)
{
	for (size_t size; (size = luge_space_size(text));)
		text += size;
	return text;
}

size_t luge_trimmed_size(const char *text, size_t size)
{
	size_t kept = 0;

	for (size_t at = 0; at < size;) {
		const size_t space = luge_space_size(text + at);

		at += space ? space : 1;
		if (!space)
			kept = at;
	}
	return kept;
}

const char *luge_skip_dashes(const char *text)
{
	/* The last three are the en dash, the em dash and the minus sign. */
	static const char *const dashes[] = { "-", u8"\u2013", u8"\u2014", u8"\u2212", NULL };

	text += match(text, dashes);
	return text + match(text, dashes);
}

struct luge_quote luge_quote_at(const char *text)
{
	static const char *const singles[] = { "'", u8"\u2018", u8"\u2019", u8"\u201a", NULL };
	static const char *const doubles[] = { "\"", u8"\u201c", u8"\u201d", u8"\u201e", NULL };
	const size_t single = match(text, singles);

	if (single)
		return (struct luge_quote){ single, '\'' };
	return (struct luge_quote){ match(text, doubles), '"' };
}

bool luge_spells_name(const char *typed, size_t size, const char *name)
{
	for (size_t at = 0; at < size; at++, name++) {
		if (*name == '-' || *name == '_') {
			name++;
			at += at + 1 < size && (typed[at] == '-' || typed[at] == '_');
		}
		if (!*name || luge_lower(typed[at]) != *name)
			return false;
	}
	return !*name;
}
