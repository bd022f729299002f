/* The spaces, dashes and quotes of text that has been through an editor, a chat or a web page. Text
 * is UTF-8, and the locale plays no part. */
#ifndef LUGE_COMMON_TYPOGRAPHY_H
#define LUGE_COMMON_TYPOGRAPHY_H

#include <stdbool.h>
#include <stddef.h>

#define LUGE_ASCII_SPACES " \t\r\n"

/* The size of the space that `text` starts with, or 0. A byte order mark counts as one. */
size_t luge_space_size(const char *text);

const char *luge_skip_spaces(const char *text);

/* `size`, less the spaces that end those bytes. */
size_t luge_trimmed_size(const char *text, size_t size);

/* Skips what may lead a flag: "-", "--", or the long dash that an editor makes of those. */
const char *luge_skip_dashes(const char *text);

struct luge_quote {
	size_t size; /* 0 if there is none */
	char kind;   /* the straight quote that it stands for */
};

/* The straight or curly quote that `text` starts with. */
struct luge_quote luge_quote_at(const char *text);

/* Whether the bytes spell `name`, which is in lower case, but for case, '-' and '_'. */
bool luge_spells_name(const char *typed, size_t size, const char *name);

static inline bool luge_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline int luge_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool luge_is_letter(char c)
{
	return luge_lower(c) >= 'a' && luge_lower(c) <= 'z';
}

#endif
