/* Reads options from a line of text. The clean form is `name=value` items between ASCII spaces,
 * with a shell's quotes. All else that is accepted here is either no valid clean form, or holds the
 * name of an option where the clean form would see more of a path or a glob. */
#include "common/nearest.h"
#include "common/options.h"
#include "common/typography.h"
#include "common/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_ITEM = 4200, LONGEST_NAME = 80, DEEPEST_WRAPPING = 2, NO_OPTION = -1 };

/* What is left to read of the text, or of a list of options within quotes. */
struct cursor {
	const char *at;
	const char *end;
	unsigned wrappings;
};

struct item {
	char text[LONGEST_ITEM]; /* without quotes */
	size_t size;
	const char *fault;
};

struct parser {
	struct luge_options *options;
	luge_problem_handler *handle;
	void *context;
	enum luge_options_verdict verdict;
	bool follows_text; /* the last item was a path or a glob */
	struct item item;
};

/* The option that a name stands for, or that it is most likely a slip for. */
struct meaning {
	int id; /* NO_OPTION if none is close */
	bool is_exact;
	const char *nearest;
};

static struct meaning meaning_of(const char *typed, size_t size)
{
	const char *name = luge_skip_dashes(typed);
	char copy[LONGEST_NAME + 1];
	struct luge_nearest nearest = { .typed = copy };
	int best = 0;

	size = name < typed + size ? size - (size_t)(name - typed) : 0;
	snprintf(copy, sizeof copy, "%.*s", (int)size, name);
	for (int id = 0; id < LUGE_OPTION_COUNT; id++) {
		const struct luge_option *option = &luge_option_table[id];

		if (luge_spells_name(name, size, option->name) ||
		    (name != typed && size == 1 && *name == option->letter))
			return (struct meaning){ id, true, option->name };
		if (id < LUGE_OPTION_PUBLIC_COUNT)
			luge_nearest_offer(&nearest, option->name);
		if (nearest.best == option->name)
			best = id;
	}
	return (struct meaning){ luge_nearest_is_close(&nearest) ? best : NO_OPTION, false,
				 nearest.best };
}

static struct meaning meaning_of_item(const struct item *item)
{
	return meaning_of(item->text, strcspn(item->text, "="));
}

static bool is_switch(int id)
{
	return id != NO_OPTION && !luge_option_table[id].value;
}

static bool takes_text(int id)
{
	return id == LUGE_OPTION_OUTPUT || id == LUGE_OPTION_ONLY || id == LUGE_OPTION_SKIP ||
	       id == LUGE_OPTION_WHEN || id == LUGE_OPTION_CAPTURE;
}

/* Whether the program could be the worse for the loss of this option. */
static bool may_be_limit(int id)
{
	return id != LUGE_OPTION_OUTPUT && id != LUGE_OPTION_CONTROL && id != LUGE_OPTION_ALLOC &&
	       id != LUGE_OPTION_WAITS && id != LUGE_OPTION_LIBC && id != LUGE_OPTION_CAPTURE;
}

static bool takes_quantity(int id)
{
	return id != NO_OPTION && !is_switch(id) && !takes_text(id);
}

size_t luge_options_separator_size(const char *text)
{
	if (*text == '\\')
		return text[1] == '\n' || text[1] == '\r';
	return *text == ',' || *text == ';' ? 1 : luge_space_size(text);
}

static const char *skip_separators(const char *text, const char *end)
{
	for (size_t size; text < end && (size = luge_options_separator_size(text));)
		text += size;
	return text;
}

static const char *end_of_word(const char *text, const char *end)
{
	while (text < end && !luge_options_separator_size(text))
		text++;
	return text;
}

/* Whether the word has a folder or an extension, as the 8M.luge of "run,ring=8M.luge" does. */
static bool ends_a_path(const char *text, const char *end)
{
	for (end = end_of_word(text, end); text < end; text++)
		if (*text == '/' || (*text == '.' && luge_is_letter(text[1])))
			return true;
	return false;
}

enum likeness {
	LIKE_NOTHING,
	LIKE_A_SETTING, /* name=value, but with no name of ours, or as the end of a path */
	LIKE_AN_OPTION,
};

static enum likeness likeness_of(const char *text, const char *end)
{
	enum { SHORTEST_MISSPELT_SWITCH = 5 };

	text += luge_quote_at(text).size;

	const char *name = luge_skip_dashes(text);
	const char *after = name;

	while (luge_is_letter(*after) || luge_is_digit(*after) || *after == '_' || *after == '-')
		after++;
	if (after > end || !luge_is_letter(*name))
		return LIKE_NOTHING;

	const struct meaning meaning = meaning_of(text, (size_t)(after - text));
	const bool is_ours = meaning.id != NO_OPTION &&
			     (meaning.id < LUGE_OPTION_PUBLIC_COUNT || meaning.is_exact);

	if (*luge_skip_spaces(after) == '=')
		return is_ours && (takes_text(meaning.id) || !ends_a_path(after, end))
			       ? LIKE_AN_OPTION
			       : LIKE_A_SETTING;
	if (!is_ours || (end_of_word(after, end) != after && !luge_quote_at(after).size))
		return LIKE_NOTHING;
	if (name != text || (is_switch(meaning.id) &&
			     (meaning.is_exact || after - name >= SHORTEST_MISSPELT_SWITCH)))
		return LIKE_AN_OPTION;
	return LIKE_NOTHING;
}

static bool holds_likeness(const char *text, const char *end, enum likeness least)
{
	while ((text = skip_separators(end_of_word(text, end), end)) < end)
		if (likeness_of(text, end) >= least)
			return true;
	return false;
}

bool luge_options_value_holds_option(const char *value)
{
	return holds_likeness(value, value + strlen(value), LIKE_AN_OPTION);
}

static bool ends_with(const struct item *item, const char *ending)
{
	const size_t size = strlen(ending);

	return item->size >= size && !strcmp(item->text + item->size - size, ending);
}

static bool awaits_value(const struct item *item)
{
	return strcspn(item->text, "=") + 1 == item->size;
}

static bool ends_with_digit(const struct item *item)
{
	return item->size && luge_is_digit(item->text[item->size - 1]);
}

/* Whether the separator at the cursor ends the item. One that is no ASCII space may be a part of a
 * path or a glob, or a decimal comma. */
static bool ends_item(const struct item *item, const struct cursor *cursor)
{
	if (strchr(LUGE_ASCII_SPACES, *cursor->at) || !strchr(item->text, '='))
		return true;

	const int id = meaning_of_item(item).id;

	if (id != NO_OPTION && !takes_text(id))
		return !(*cursor->at == ',' && ends_with_digit(item) &&
			 luge_is_digit(cursor->at[1]));

	if (*cursor->at == ',' && id != LUGE_OPTION_OUTPUT && ends_with(item, "::operator"))
		return false;

	const char *next = skip_separators(cursor->at, cursor->end);
	const bool is_whole_path = ends_with(item, ".luge") || ends_with(item, ".trace");

	return next >= cursor->end ||
	       likeness_of(next, cursor->end) >= (is_whole_path ? LIKE_A_SETTING : LIKE_AN_OPTION);
}

static void append(struct item *item, char c)
{
	if (item->size == LONGEST_ITEM - 1) {
		item->fault = "is too long";
		return;
	}
	item->text[item->size++] = c;
	item->text[item->size] = '\0';
}

/* Within a wrapping, quotes may still have the backslash that protected them from it. */
static struct luge_quote quote_at(const struct cursor *cursor)
{
	if (cursor->wrappings && cursor->at + 1 < cursor->end && cursor->at[0] == '\\' &&
	    cursor->at[1] == '"')
		return (struct luge_quote){ 2, '"' };
	return luge_quote_at(cursor->at);
}

static bool is_curly(struct luge_quote quote)
{
	return quote.size > 2;
}

/* Appends up to the next separator. A curly quote opens only a name or a value, since elsewhere it
 * is an apostrophe, and does not close a straight one. */
static void read_word(struct item *item, struct cursor *cursor)
{
	struct luge_quote open = { 0 };

	while (cursor->at < cursor->end) {
		const struct luge_quote quote = quote_at(cursor);

		if (open.size && quote.size && quote.kind == open.kind &&
		    (is_curly(open) || !is_curly(quote))) {
			cursor->at += quote.size;
			open.size = 0;
		} else if (!open.size && quote.size &&
			   (!is_curly(quote) || !item->size || awaits_value(item))) {
			cursor->at += quote.size;
			open = quote;
		} else if (!open.size && luge_options_separator_size(cursor->at) &&
			   ends_item(item, cursor)) {
			break;
		} else {
			append(item, *cursor->at++);
		}
	}
	if (open.size)
		item->fault = "has a quote that is not closed";
}

static bool is_switch_value(const char *text, const char *end)
{
	char word[sizeof "false" + 1];
	bool on;

	snprintf(word, sizeof word, "%.*s", (int)(end_of_word(text, end) - text), text);
	return luge_parse_switch(word, &on);
}

/* If the word at `next` belongs to the item, as in "--ring 8M", "ring = 8M", "ring=8 M" and
 * "when=f > 1ms", returns what goes between the two; else NULL. */
static const char *joint(const struct item *item, const char *next, const char *end)
{
	const char *equals = strchr(item->text, '=');
	const int id = meaning_of_item(item).id;
	const bool is_flag = luge_skip_dashes(item->text) != item->text;
	const bool is_option = likeness_of(next, end) != LIKE_NOTHING;

	if (!equals && *next == '=')
		return "";
	if (!equals && is_switch(id))
		return is_switch_value(next, end) ? "=" : NULL;
	if (id == NO_OPTION || *next == '#')
		return NULL;
	if (!equals)
		return !is_option || (is_flag && luge_skip_dashes(next) == next) ? "=" : NULL;
	if (is_option)
		return NULL;
	if (awaits_value(item))
		return "";
	if (id == LUGE_OPTION_CAPTURE &&
	    (*next == ':' || ends_with(item, ":") || ends_with(item, ",")))
		return "";
	if (id == LUGE_OPTION_WHEN && (*next == '>' || ends_with(item, ">")))
		return " ";

	const bool may_lack_unit =
		takes_quantity(id) || (id == LUGE_OPTION_WHEN && strchr(equals, '>'));

	return may_lack_unit && ends_with_digit(item) ? " " : NULL;
}

static void read_item(struct item *item, struct cursor *cursor)
{
	item->size = 0;
	item->text[0] = '\0';
	item->fault = NULL;
	for (const char *between = ""; between;) {
		if (*between)
			append(item, *between);
		read_word(item, cursor);

		const char *next = luge_skip_spaces(cursor->at);

		if (item->fault || next >= cursor->end || luge_options_separator_size(next))
			return;
		between = joint(item, next, cursor->end);
		cursor->at = next;
	}
}

__attribute__((format(printf, 4, 5))) static void
complain(struct parser *parser, bool loses_limit, const char *item, const char *format, ...)
{
	char problem[LUGE_PROBLEM_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem, sizeof problem, format, arguments);
	va_end(arguments);
	if (parser->verdict != LUGE_OPTIONS_LACK_LIMIT)
		parser->verdict = loses_limit ? LUGE_OPTIONS_LACK_LIMIT : LUGE_OPTIONS_FLAWED;
	parser->handle(item, problem, parser->context);
}

static void apply_item(struct parser *parser)
{
	const char *text = parser->item.text;
	const char *equals = strchr(text, '=');
	const struct meaning meaning = meaning_of_item(&parser->item);
	const bool may_limit = may_be_limit(meaning.id);
	const size_t name_size = strcspn(text, "=");
	const int shown = name_size < LONGEST_NAME ? (int)name_size : LONGEST_NAME;
	char problem[LUGE_PROBLEM_SIZE];

	if (parser->item.fault)
		complain(parser, true, text, "option '%.80s' %s", text, parser->item.fault);
	else if (meaning.id == NO_OPTION && !equals && parser->follows_text)
		complain(parser, true, text,
			 "unknown option '%.*s'; a value with spaces needs quotes", shown, text);
	else if (meaning.id == NO_OPTION || !meaning.is_exact)
		complain(parser, may_limit, text, "unknown option '%.*s'; did you mean '%s'?",
			 shown, text, meaning.nearest);
	else if (!luge_options_set(parser->options, (enum luge_option_id)meaning.id,
				   equals ? equals + 1 : NULL, problem))
		complain(parser, may_limit, text, "%s", problem);
	parser->follows_text = takes_text(meaning.id);
}

/* Whether what a pair of quotes holds is one option and its path or glob, as in "only=int f*". */
static bool is_one_text(const char *text, const char *end)
{
	const char *equals = memchr(text, '=', (size_t)(end - text));

	if (!equals)
		return false;

	const int id = meaning_of(text, (size_t)(equals - text)).id;

	return takes_text(id) && end_of_word(text, equals) == equals &&
	       !luge_quote_at(equals + 1 + (equals[1] == '\\')).size &&
	       luge_trimmed_size(text, (size_t)(end - text)) == (size_t)(end - text) &&
	       !holds_likeness(equals, end,
			       id == LUGE_OPTION_OUTPUT ? LIKE_A_SETTING : LIKE_AN_OPTION);
}

/* An env file that no shell reads keeps the quotes around the whole list. If the cursor is at such
 * a wrapping, this moves it past, and sets `inner` to the list. */
static bool unwrap(struct cursor *cursor, struct cursor *inner)
{
	const struct luge_quote open = luge_quote_at(cursor->at);
	const char *first = cursor->at + open.size;
	bool in_value = false;

	if (!open.size || cursor->wrappings == DEEPEST_WRAPPING)
		return false;
	for (const char *at = first; at < cursor->end; at++) {
		const struct luge_quote quote = luge_quote_at(at);
		const char *after = at + quote.size;

		if (!quote.size || quote.kind != open.kind || at[-1] == '\\' ||
		    (is_curly(quote) && !is_curly(open)))
			continue;
		if (in_value || end_of_word(after, cursor->end) != after) {
			if (!in_value && at[-1] != '=')
				return false;
			in_value = !in_value;
			continue;
		}
		if (is_one_text(first, at))
			return false;
		*inner = (struct cursor){ first, at, cursor->wrappings + 1 };
		cursor->at = after;
		return true;
	}
	return false;
}

static void read_list(struct parser *parser, const char *text)
{
	struct cursor lists[DEEPEST_WRAPPING + 1] = { { text, text + strlen(text), 0 } };

	for (int depth = 0; depth >= 0;) {
		struct cursor *cursor = &lists[depth];

		cursor->at = skip_separators(cursor->at, cursor->end);
		if (cursor->at >= cursor->end) {
			depth--;
		} else if (*cursor->at == '#' && luge_space_size(cursor->at + 1)) {
			cursor->at += strcspn(cursor->at, "\n");
		} else if (unwrap(cursor, cursor + 1)) {
			depth++;
		} else {
			read_item(&parser->item, cursor);
			apply_item(parser);
		}
	}
}

enum luge_options_verdict luge_options_read(struct luge_options *options, const char *text,
					    luge_problem_handler *handle, void *context)
{
	struct parser parser = { .options = options, .handle = handle, .context = context };
	char problem[LUGE_PROBLEM_SIZE];

	read_list(&parser, text);
	if (!luge_options_finish(options, problem))
		complain(&parser, !options->ring, "profile", "%s", problem);
	return parser.verdict;
}

/* The problems in full, and for when those do not fit, the bad items alone. */
struct summary {
	char *full;
	size_t full_size;
	char brief[LUGE_PROBLEM_SIZE - sizeof "bad options:  and 4294967295 more"];
	size_t brief_size;
	unsigned left_out;
};

static void summarise(const char *item, const char *problem, void *context)
{
	struct summary *summary = context;
	const size_t room = sizeof summary->brief - summary->brief_size;
	char *brief = summary->brief + summary->brief_size;
	const size_t size =
		(size_t)snprintf(brief, room, "%s'%.24s'", summary->brief_size ? ", " : "", item);

	if (size < room) {
		summary->brief_size += size;
	} else {
		*brief = '\0';
		summary->left_out++;
	}
	if (summary->full_size < LUGE_PROBLEM_SIZE)
		summary->full_size += (size_t)snprintf(
			summary->full + summary->full_size, LUGE_PROBLEM_SIZE - summary->full_size,
			"%s%s", summary->full_size ? " | " : "", problem);
}

bool luge_options_parse(struct luge_options *options, const char *text,
			char problem[LUGE_PROBLEM_SIZE])
{
	struct summary summary = { .full = problem };

	if (luge_options_read(options, text, summarise, &summary) == LUGE_OPTIONS_GOOD)
		return true;
	if (summary.full_size < LUGE_PROBLEM_SIZE)
		return false;
	if (summary.left_out)
		snprintf(problem, LUGE_PROBLEM_SIZE, "bad options: %s and %u more", summary.brief,
			 summary.left_out);
	else
		snprintf(problem, LUGE_PROBLEM_SIZE, "bad options: %s", summary.brief);
	return false;
}
