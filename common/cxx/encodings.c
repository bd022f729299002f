/* What a whole symbol stands for: a function, a variable, or something that the compiler made. */
#include "common/cxx/parser.h"

/* The adjustment that a thunk makes, which is not shown. */
static void skip_call_offset(struct luge_cxx_parser *parser)
{
	const bool is_virtual = luge_cxx_accept(parser, "v");

	if (!is_virtual)
		luge_cxx_expect(parser, "h");
	for (int i = 0; i <= is_virtual; i++) {
		luge_cxx_accept(parser, "n");
		luge_cxx_read_digits(parser);
		luge_cxx_expect(parser, "_");
	}
}

static struct luge_cxx_node *read_thunk(struct luge_cxx_parser *parser)
{
	const char *format = *parser->at == 'h' ? "non-virtual thunk to %a" : "virtual thunk to %a";

	if (luge_cxx_accept(parser, "c")) {
		format = "covariant return thunk to %a";
		skip_call_offset(parser);
	}
	skip_call_offset(parser);
	return luge_cxx_format(parser, format, luge_cxx_read_encoding(parser), NULL);
}

static struct luge_cxx_node *read_special_name(struct luge_cxx_parser *parser)
{
	static const struct {
		char code[4];
		char format[36];
		luge_cxx_rule *rule;
	} specials[] = {
		{ "TV", "vtable for %a", luge_cxx_read_type },
		{ "TT", "VTT for %a", luge_cxx_read_type },
		{ "TI", "typeinfo for %a", luge_cxx_read_type },
		{ "TS", "typeinfo name for %a", luge_cxx_read_type },
		{ "TH", "TLS init function for %a", luge_cxx_read_name },
		{ "TW", "TLS wrapper function for %a", luge_cxx_read_name },
		{ "TA", "template parameter object for %a", luge_cxx_read_template_arg },
		{ "GV", "guard variable for %a", luge_cxx_read_name },
		{ "GA", "hidden alias for %a", luge_cxx_read_encoding },
		{ "GTt", "transaction clone for %a", luge_cxx_read_encoding },
		{ "GTn", "non-transaction clone for %a", luge_cxx_read_encoding },
		{ "GI", "initializer for module %a", luge_cxx_read_module },
	};

	for (size_t i = 0; i < sizeof specials / sizeof *specials; i++)
		if (luge_cxx_accept(parser, specials[i].code))
			return luge_cxx_format(parser, specials[i].format, specials[i].rule(parser),
					       NULL);
	if (luge_cxx_accept(parser, "GR")) {
		struct luge_cxx_node *name = luge_cxx_read_name(parser);
		struct luge_cxx_node *temporary =
			luge_cxx_numbered(parser, "reference temporary #%n for %a",
					  *parser->at ? luge_cxx_read_sequence_id(parser) : 0);

		temporary->a = name;
		return temporary;
	}
	if (luge_cxx_accept(parser, "TC")) {
		struct luge_cxx_node *derived = luge_cxx_read_type(parser);

		luge_cxx_read_index(parser);
		return luge_cxx_format(parser, "construction vtable for %a-in-%b",
				       luge_cxx_read_type(parser), derived);
	}
	luge_cxx_expect(parser, "T");
	return read_thunk(parser);
}

static struct luge_cxx_node *read_signature(struct luge_cxx_parser *parser,
					    struct luge_cxx_node *name)
{
	struct luge_cxx_node *type = luge_cxx_make(parser, LUGE_CXX_FUNCTION, NULL, NULL);
	struct luge_cxx_node *function = luge_cxx_make(parser, LUGE_CXX_ENCODING, name, type);
	const struct luge_cxx_node *last = name;

	type->number = parser->method_qualifiers;
	while (last->kind == LUGE_CXX_SCOPE)
		last = last->b;
	if (luge_cxx_accept(parser, "Ua9enable_ifI"))
		luge_cxx_read_list(parser, luge_cxx_read_template_arg);
	if (last->kind == LUGE_CXX_TEMPLATE) {
		function->c = last->b;
		if (!(last->a->flags & LUGE_CXX_HAS_NO_RETURN))
			type->a = luge_cxx_read_type(parser);
	}
	type->b = luge_cxx_read_parameters(parser);
	if (luge_cxx_accept(parser, "Q"))
		luge_cxx_read_expression(parser);
	return function;
}

struct luge_cxx_node *luge_cxx_read_encoding(struct luge_cxx_parser *parser)
{
	if (luge_cxx_is_at(parser, "TG"))
		return luge_cxx_descend(parser, read_special_name);

	struct luge_cxx_node *name = luge_cxx_read_name(parser);

	if (!*parser->at || luge_cxx_is_at(parser, "E."))
		return name;
	luge_cxx_note_progress(parser, name, false);
	return read_signature(parser, name);
}
