/* An <expr-primary>: a value, or the name of a function or a variable. */
#include "common/cxx/parser.h"

/* %a is the type and %b the value. A floating-point value is the hex digits of its bits. */
static const char *format_for(char type_code)
{
	switch (type_code) {
	case 'i':
		return "%b";
	case 'j':
		return "%bu";
	case 'l':
		return "%bl";
	case 'm':
		return "%bul";
	case 'x':
		return "%bll";
	case 'y':
		return "%bull";
	case 'd':
	case 'e':
	case 'f':
	case 'g':
		return "(%a)[%b]";
	default:
		return "(%a)%b";
	}
}

static struct luge_cxx_node *read_value(struct luge_cxx_parser *parser)
{
	const char *format = format_for(*parser->at);
	struct luge_cxx_node *type = luge_cxx_read_type(parser);
	const bool is_negative = luge_cxx_accept(parser, "n");
	const char *start = parser->at;

	while (luge_cxx_is_at(parser, "0123456789abcdef_"))
		parser->at++;
	/* nullptr and string literals have only a type. */
	if (parser->at == start)
		return type;

	struct luge_cxx_node *value = luge_cxx_bytes(parser, start, parser->at - start);

	if (is_negative)
		value = luge_cxx_format(parser, "-%a", value, NULL);
	return luge_cxx_format(parser, format, type, value);
}

struct luge_cxx_node *luge_cxx_read_literal(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *literal;

	if (luge_cxx_accept(parser, "b0"))
		literal = luge_cxx_text(parser, "false");
	else if (luge_cxx_accept(parser, "b1"))
		literal = luge_cxx_text(parser, "true");
	else if (luge_cxx_accept(parser, "_Z") || luge_cxx_accept(parser, "Z"))
		literal = parser->grammar->encoding(parser);
	else
		literal = read_value(parser);
	luge_cxx_expect(parser, "E");
	return literal;
}
