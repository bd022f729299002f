/* Template parameters and arguments, and lambdas, which may declare parameters of their own. */
#include "common/cxx/parser.h"

#include <string.h>

struct luge_cxx_node *luge_cxx_read_template_param(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *parameter = luge_cxx_make(parser, LUGE_CXX_PARAMETER, NULL, NULL);

	luge_cxx_expect(parser, "T");
	/* Only constraints and the signatures of lambdas give a level, and neither is looked up. */
	if (luge_cxx_accept(parser, "L"))
		luge_cxx_read_index(parser);
	parameter->number = luge_cxx_read_index(parser);
	return parameter;
}

static bool is_at_declaration(const struct luge_cxx_parser *parser)
{
	return parser->at[0] == 'T' && parser->at[1] && strchr("yknpt", parser->at[1]);
}

static void skip_constraint(struct luge_cxx_parser *parser)
{
	if (luge_cxx_accept(parser, "Q"))
		parser->grammar->expression(parser);
}

static luge_cxx_rule read_declaration;

static struct luge_cxx_node *descend_to_declaration(struct luge_cxx_parser *parser)
{
	return luge_cxx_descend(parser, read_declaration);
}

/* A <template-param-decl>. Its `c` is how such a parameter is named, given a number. */
static struct luge_cxx_node *read_declaration(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *declared = luge_cxx_make(parser, LUGE_CXX_FORMAT, NULL, NULL);
	const char *name = "$T%n";

	declared->text = "%a";
	if (luge_cxx_accept(parser, "Tp")) {
		declared->text = "%a...";
		declared->a = descend_to_declaration(parser);
		declared->c = declared->a->c;
		return declared;
	}
	if (luge_cxx_accept(parser, "Tk")) {
		declared->a = parser->grammar->name(parser);
	} else if (luge_cxx_accept(parser, "Tn")) {
		name = "$N%n";
		declared->a = parser->grammar->type(parser);
	} else if (luge_cxx_accept(parser, "Tt")) {
		name = "$TT%n";
		declared->text = "template<%a> class";
		declared->a = luge_cxx_read_until(parser, descend_to_declaration, "EQ");
		skip_constraint(parser);
		luge_cxx_expect(parser, "E");
	} else {
		luge_cxx_expect(parser, "Ty");
		declared->text = "typename";
	}
	declared->c = luge_cxx_numbered(parser, name, 0);
	return declared;
}

struct luge_cxx_node *luge_cxx_read_lambda(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *lambda = luge_cxx_make(parser, LUGE_CXX_LAMBDA, NULL, NULL);
	struct luge_cxx_node **end = &lambda->b;

	for (uint32_t index = 0; is_at_declaration(parser); index++) {
		struct luge_cxx_node *declared = descend_to_declaration(parser);

		if (parser->failed)
			break;
		declared->c->number = index;
		*end = luge_cxx_make(parser, LUGE_CXX_LIST,
				     luge_cxx_format(parser, "%a %b", declared, declared->c), NULL);
		end = &(*end)->b;
	}
	skip_constraint(parser);
	lambda->a = parser->grammar->parameters(parser);
	skip_constraint(parser);
	luge_cxx_expect(parser, "E");
	lambda->number = luge_cxx_read_index(parser) + 1;
	return lambda;
}

static struct luge_cxx_node *read_pack(struct luge_cxx_parser *parser)
{
	parser->at++;
	return luge_cxx_make(parser, LUGE_CXX_PACK,
			     luge_cxx_read_list(parser, luge_cxx_read_template_arg), NULL);
}

struct luge_cxx_node *luge_cxx_read_template_arg(struct luge_cxx_parser *parser)
{
	/* clang declares the parameter first where overloads could differ in it alone. */
	while (is_at_declaration(parser))
		descend_to_declaration(parser);
	if (luge_cxx_is_at(parser, "JI"))
		return luge_cxx_descend(parser, read_pack);
	if (*parser->at == 'L')
		return parser->grammar->expression(parser);
	if (!luge_cxx_accept(parser, "X"))
		return parser->grammar->type(parser);

	struct luge_cxx_node *value = parser->grammar->expression(parser);

	luge_cxx_expect(parser, "E");
	return value;
}

struct luge_cxx_node *luge_cxx_read_template_args(struct luge_cxx_parser *parser,
						  struct luge_cxx_node *name)
{
	if (!luge_cxx_accept(parser, "I"))
		return name;

	struct luge_cxx_node *class_name = parser->class_name;
	const bool in_conversion = parser->in_conversion;

	luge_cxx_note_progress(parser, name, true);
	parser->in_conversion = false;
	name = luge_cxx_make(parser, LUGE_CXX_TEMPLATE, name,
			     luge_cxx_read_until(parser, luge_cxx_read_template_arg, "EQ"));
	skip_constraint(parser);
	luge_cxx_expect(parser, "E");
	parser->class_name = class_name;
	parser->in_conversion = in_conversion;
	return name;
}
