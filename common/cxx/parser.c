#include "common/cxx/parser.h"

#include <string.h>

struct luge_cxx_node *luge_cxx_fail(struct luge_cxx_parser *parser)
{
	parser->failed = true;
	parser->at = "";
	parser->meaningless = (struct luge_cxx_node){ .text = "" };
	return &parser->meaningless;
}

void luge_cxx_expect(struct luge_cxx_parser *parser, const char *code)
{
	if (!luge_cxx_accept(parser, code))
		luge_cxx_fail(parser);
}

bool luge_cxx_is_at(const struct luge_cxx_parser *parser, const char *characters)
{
	return *parser->at && strchr(characters, *parser->at);
}

uint32_t luge_cxx_read_number(struct luge_cxx_parser *parser)
{
	uint32_t number = 0;

	while (luge_is_digit(*parser->at)) {
		number = number * 10 + (*parser->at++ - '0');
		if (number > INT32_MAX / 10 && luge_is_digit(*parser->at))
			luge_cxx_fail(parser);
	}
	return number;
}

uint32_t luge_cxx_read_index(struct luge_cxx_parser *parser)
{
	const uint32_t index = *parser->at == '_' ? 0 : luge_cxx_read_number(parser) + 1;

	luge_cxx_expect(parser, "_");
	return index;
}

struct luge_cxx_node *luge_cxx_read_digits(struct luge_cxx_parser *parser)
{
	const char *start = parser->at;

	while (luge_is_digit(*parser->at))
		parser->at++;
	return luge_cxx_bytes(parser, start, parser->at - start);
}

struct luge_cxx_node *luge_cxx_descend(struct luge_cxx_parser *parser, luge_cxx_rule *rule)
{
	if (!*parser->at || parser->depth + parser->open_locals >= LUGE_CXX_DEEPEST)
		return luge_cxx_fail(parser);
	parser->depth++;

	struct luge_cxx_node *node = rule(parser);

	parser->depth--;
	return node;
}

struct luge_cxx_node *luge_cxx_read_until(struct luge_cxx_parser *parser, luge_cxx_rule *rule,
					  const char *ends)
{
	struct luge_cxx_node *list = NULL;
	struct luge_cxx_node *last = NULL;

	while (*parser->at && !luge_cxx_is_at(parser, ends)) {
		struct luge_cxx_node *next =
			luge_cxx_make(parser, LUGE_CXX_LIST, rule(parser), NULL);

		if (last)
			last->b = next;
		else
			list = next;
		last = next;
	}
	return parser->failed ? NULL : list;
}

struct luge_cxx_node *luge_cxx_read_list(struct luge_cxx_parser *parser, luge_cxx_rule *rule)
{
	struct luge_cxx_node *list = luge_cxx_read_until(parser, rule, "E");

	luge_cxx_expect(parser, "E");
	return list;
}

struct luge_cxx_node *luge_cxx_make(struct luge_cxx_parser *parser, enum luge_cxx_kind kind,
				    struct luge_cxx_node *a, struct luge_cxx_node *b)
{
	if (parser->failed || parser->node_count == LUGE_CXX_MOST_NODES)
		return luge_cxx_fail(parser);

	struct luge_cxx_node *node = &parser->memory->nodes[parser->node_count++];

	*node = (struct luge_cxx_node){ .kind = (uint8_t)kind, .a = a, .b = b };
	return node;
}

struct luge_cxx_node *luge_cxx_format(struct luge_cxx_parser *parser, const char *format,
				      struct luge_cxx_node *a, struct luge_cxx_node *b)
{
	struct luge_cxx_node *node = luge_cxx_make(parser, LUGE_CXX_FORMAT, a, b);

	node->text = format;
	return node;
}

struct luge_cxx_node *luge_cxx_numbered(struct luge_cxx_parser *parser, const char *format,
					uint32_t number)
{
	struct luge_cxx_node *node = luge_cxx_format(parser, format, NULL, NULL);

	node->number = number;
	return node;
}

struct luge_cxx_node *luge_cxx_bytes(struct luge_cxx_parser *parser, const char *bytes, size_t size)
{
	struct luge_cxx_node *node = luge_cxx_make(parser, LUGE_CXX_TEXT, NULL, NULL);

	node->text = bytes;
	node->number = (uint32_t)size;
	return node;
}

struct luge_cxx_node *luge_cxx_text(struct luge_cxx_parser *parser, const char *text)
{
	return luge_cxx_bytes(parser, text, strlen(text));
}

struct luge_cxx_node *luge_cxx_scope(struct luge_cxx_parser *parser, struct luge_cxx_node *scope,
				     struct luge_cxx_node *name)
{
	if (!scope)
		return name;
	return luge_cxx_flag(luge_cxx_make(parser, LUGE_CXX_SCOPE, scope, name),
			     LUGE_CXX_IS_PRIMARY | (name->flags & LUGE_CXX_HAS_NO_RETURN));
}

struct luge_cxx_node *luge_cxx_flag(struct luge_cxx_node *node, unsigned flags)
{
	node->flags |= flags;
	return node;
}

struct luge_cxx_node *luge_cxx_remember(struct luge_cxx_parser *parser, struct luge_cxx_node *node)
{
	if (parser->substitution_count == LUGE_CXX_MOST_SUBSTITUTIONS)
		return luge_cxx_fail(parser);
	parser->memory->substitutions[parser->substitution_count++] = node;
	return node;
}

void luge_cxx_note_progress(struct luge_cxx_parser *parser, struct luge_cxx_node *name,
			    bool before_arguments)
{
	static const char formats[2][2][20] = {
		{ "%a(...)", "%a<...>(...)" },
		{ "%a(...)::...", "%a<...>(...)::..." },
	};

	if (!parser->failed && !parser->depth)
		parser->understood = (struct luge_cxx_node){
			.kind = LUGE_CXX_FORMAT,
			.text = formats[parser->open_locals > 0][before_arguments],
			.a = name,
		};
}

struct luge_cxx_node *luge_cxx_read_source_name(struct luge_cxx_parser *parser)
{
	const uint32_t size = luge_cxx_read_number(parser);
	const char *start = parser->at;

	if (!size || strnlen(start, size) < size)
		return luge_cxx_fail(parser);
	parser->at += size;
	parser->class_name = size >= 10 && !memcmp(start, "_GLOBAL__N", 10)
				     ? luge_cxx_text(parser, "(anonymous namespace)")
				     : luge_cxx_bytes(parser, start, size);
	return luge_cxx_flag(parser->class_name, LUGE_CXX_IS_PRIMARY);
}

unsigned luge_cxx_read_qualifiers(struct luge_cxx_parser *parser)
{
	unsigned qualifiers = luge_cxx_accept(parser, "r") ? LUGE_CXX_RESTRICT : 0;

	qualifiers |= luge_cxx_accept(parser, "V") ? LUGE_CXX_VOLATILE : 0;
	return qualifiers | (luge_cxx_accept(parser, "K") ? LUGE_CXX_CONST : 0);
}
