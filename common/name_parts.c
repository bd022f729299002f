#include "common/name_parts.h"

#include <stdbool.h>
#include <string.h>

/* Each costs a search to the end of the name. */
enum { MOST_UNPAIRED = 8 };

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_in_word(char c)
{
	return c == '_' || c == '$' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
	       (c >= 'A' && c <= 'Z') || (unsigned char)c >= 0x80;
}

static bool is_word(const char *text, const char *word)
{
	return starts_with(text, word) && !is_in_word(text[strlen(word)]);
}

static const char *skip_signs(const char *at)
{
	if (starts_with(at, "()") || starts_with(at, "[]"))
		return at + 2;
	/* A later < opens template arguments. */
	at += strspn(at, "<");
	return at + strspn(at, ">=!+-*/%&|^~,");
}

static bool is_at_operator(const char *name, const char *at)
{
	return *at == 'o' && is_word(at, "operator") && (at == name || !is_in_word(at[-1]));
}

const char *luge_name_skip_operator(const char *name, const char *at)
{
	if (!is_at_operator(name, at))
		return at;
	at += strlen("operator");
	if (*at != ' ' && *at != '"') {
		at = skip_signs(at);
		return at + starts_with(at, " <");
	}
	/* A word, or the type that it converts to. */
	for (int depth = 0; *at && (depth > 0 || *at != '(' || at[-1] == ' '); at++)
		depth += (*at == '<') - (*at == '>');
	return at;
}

const char *luge_name_skip_brackets(const char *at)
{
	const char *start = at;
	int angles = 0;
	int others = 0;

	while (*at) {
		if (is_at_operator(start, at)) {
			at = skip_signs(at + strlen("operator"));
			continue;
		}
		others += (*at == '(' || *at == '{' || *at == '[') -
			  (*at == ')' || *at == '}' || *at == ']');
		/* Within other brackets, and after an operand, these may be comparisons. */
		if (!others && *at == '<' && (at == start || at[-1] != '}') &&
		    (at == start || at[-1] != ')' || at[-2] == '('))
			angles++;
		else if (!others && *at == '>' && at[-1] != '-' && at[1] != '=')
			angles--;
		at++;
		if (angles <= 0 && others <= 0)
			return at;
	}
	return NULL;
}

/* Whether the space at `at` stands before something that may follow parameters. */
static bool is_before_suffix(const char *at)
{
	return at[1] == '&' || is_word(at + 1, "const") || is_word(at + 1, "volatile") ||
	       is_word(at + 1, "restrict");
}

/* The size of the "(*" before a function that returns a pointer to a function or an array. */
static size_t declarator_size(const char *name, const char *at)
{
	if (*at != '(' || at == name || !strchr(" *", at[-1]) || (at[1] != '*' && at[1] != '&') ||
	    (at - name >= 9 && starts_with(at - 9, "decltype ")))
		return 0;
	return 1 + strspn(at + 1, "*&");
}

/* Reads one piece that is no bracket, and returns what follows it. */
static const char *read_piece(struct luge_name_parts *parts, const char *name, const char *at)
{
	const char *next = luge_name_skip_operator(name, at);

	if (next != at)
		return next;
	if (starts_with(at, "::")) {
		/* Rust writes name::<T>. */
		if (at[2] != '<')
			parts->own = at + 2;
		parts->parameters = NULL;
		return at + 2;
	}
	/* Square brackets hold a remark, such as [clone .cold]. */
	if (*at == ' ' && at[1] != '[' && !(parts->parameters && is_before_suffix(at)))
		*parts = (struct luge_name_parts){ at + 1, at + 1, NULL };
	return at + 1;
}

struct luge_name_parts luge_name_split(const char *name)
{
	struct luge_name_parts parts = { name, name, NULL };
	bool in_declarator = false;
	int unpaired = 0;

	for (const char *at = name; *at && unpaired < MOST_UNPAIRED;) {
		const size_t declarator = declarator_size(name, at);

		if (declarator) {
			in_declarator = true;
			at += declarator;
			parts = (struct luge_name_parts){ at, at, NULL };
			continue;
		}
		if (in_declarator && *at == ')')
			break;
		if (!strchr("<({[", *at)) {
			at = read_piece(&parts, name, at);
			continue;
		}
		if (*at == '(' && at != parts.own)
			parts.parameters = at;

		const char *end = luge_name_skip_brackets(at);

		/* A Rust name that was cut ends within its brackets. In a C++ return type, an
		 * unpaired one means that a "less than" has taken its partner. */
		if (!end && (at == name || at[-1] == ':'))
			break;
		unpaired += !end;
		at = end ? end : at + 1;
	}
	if (!parts.parameters)
		parts.parameters = name + strlen(name);
	return parts;
}
