/* Expressions, which a template's signature holds unevaluated. */
#include "common/cxx/parser.h"

#include <string.h>

/* A form with up to three parts, each a letter: an expression, a type, a source name, an operator,
 * a list of expressions, a list of template arguments, or a list of requirements. */
struct form {
	char code[5];
	char parts[4];
	char format[27];
};

static const struct form forms[] = {
	{ "pp_", "e", "++%A" },
	{ "mm_", "e", "--%A" },
	{ "pp", "e", "%A++" },
	{ "mm", "e", "%A--" },
	{ "ix", "ee", "%A[%b]" },
	{ "qu", "eee", "%A?%B : %C" },
	{ "gs", "e", "::%a" },
	{ "dl", "e", "delete %A" },
	{ "da", "e", "delete[] %A" },
	{ "aw", "e", "co_await %A" },
	{ "tw", "e", "throw %A" },
	{ "tr", "", "throw" },
	{ "st", "t", "sizeof (%a)" },
	{ "sz", "e", "sizeof %A" },
	{ "at", "t", "alignof %A" },
	{ "az", "e", "alignof %A" },
	{ "ti", "t", "typeid (%a)" },
	{ "te", "e", "typeid (%a)" },
	{ "nx", "e", "noexcept (%a)" },
	{ "sP", "A", "sizeof...(%a)" },
	{ "dc", "te", "dynamic_cast<%a>(%b)" },
	{ "sc", "te", "static_cast<%a>(%b)" },
	{ "cc", "te", "const_cast<%a>(%b)" },
	{ "rc", "te", "reinterpret_cast<%a>(%b)" },
	{ "di", "ne", ".%a=%B" },
	{ "dx", "ee", "[%a]=%B" },
	{ "dX", "eee", "[%a ... %b]=%C" },
	{ "fl", "oe", "(...%a%B)" },
	{ "fr", "oe", "(%B%a...)" },
	{ "fL", "oee", "(%B%a...%a%C)" },
	{ "fR", "oee", "(%B%a...%a%C)" },
	{ "il", "E", "{%a}" },
	{ "tl", "tE", "%a{%b}" },
	{ "rq", "R", "requires {%a}" },
	{ "u", "nA", "%a(%b)" },
};

static struct luge_cxx_node *read_requirement(struct luge_cxx_parser *parser)
{
	if (luge_cxx_accept(parser, "T"))
		return luge_cxx_format(parser, "typename %a", luge_cxx_read_type(parser), NULL);
	if (luge_cxx_accept(parser, "Q"))
		return luge_cxx_format(parser, "requires %a", luge_cxx_read_expression(parser),
				       NULL);
	luge_cxx_expect(parser, "X");

	struct luge_cxx_node *requirement = luge_cxx_read_expression(parser);

	if (luge_cxx_accept(parser, "N"))
		requirement = luge_cxx_format(parser, "%a noexcept", requirement, NULL);
	if (luge_cxx_accept(parser, "R"))
		requirement = luge_cxx_format(parser, "%a -> %b", requirement,
					      luge_cxx_read_name(parser));
	return requirement;
}

static struct luge_cxx_node *read_part(struct luge_cxx_parser *parser, char part)
{
	switch (part) {
	case 'e':
		return luge_cxx_read_expression(parser);
	case 't':
		return luge_cxx_read_type(parser);
	case 'n':
		return luge_cxx_read_source_name(parser);
	case 'o':
		return luge_cxx_read_operator_sign(parser);
	case 'E':
		return luge_cxx_read_list(parser, luge_cxx_read_expression);
	case 'A':
		return luge_cxx_read_list(parser, luge_cxx_read_template_arg);
	case 'R':
		return luge_cxx_read_list(parser, read_requirement);
	default:
		return NULL;
	}
}

static struct luge_cxx_node *read_form(struct luge_cxx_parser *parser, const struct form *form)
{
	struct luge_cxx_node *node = luge_cxx_format(parser, form->format, NULL, NULL);

	node->a = read_part(parser, form->parts[0]);
	node->b = read_part(parser, form->parts[1]);
	node->c = read_part(parser, form->parts[2]);
	/* Braces need no parentheses around them. */
	return luge_cxx_flag(node, strchr(form->parts, 'E') ? LUGE_CXX_IS_PRIMARY : 0);
}

static struct luge_cxx_node *read_simple_id(struct luge_cxx_parser *parser,
					    struct luge_cxx_node *scope)
{
	struct luge_cxx_node *name;

	if (luge_cxx_accept(parser, "dn")) {
		name = luge_is_digit(*parser->at) ? luge_cxx_read_source_name(parser)
						  : luge_cxx_read_type(parser);
		name = luge_cxx_format(parser, "~%a", name, NULL);
	} else {
		luge_cxx_accept(parser, "on");
		name = luge_cxx_read_unqualified_name(parser, NULL);
	}
	return luge_cxx_read_template_args(parser, luge_cxx_scope(parser, scope, name));
}

/* Whether an <unresolved-type> follows the N that comes next: a template parameter or a decltype,
 * or a substitution for one. */
static bool is_at_unresolved_type(struct luge_cxx_parser *parser)
{
	const char *start = parser->at;

	if (start[1] != 'S' || start[2] >= 'a')
		return start[1] == 'T' || start[1] == 'D';
	parser->at++;

	const struct luge_cxx_node *type = luge_cxx_read_substitution(parser);

	if (parser->failed)
		return false;
	parser->at = start;
	return type->kind == LUGE_CXX_PARAMETER || type->flags & LUGE_CXX_IS_DECLTYPE;
}

/* What follows "sr". The scopes that clang lists do not become substitutions. */
static struct luge_cxx_node *read_unresolved_name(struct luge_cxx_parser *parser)
{
	const bool may_be_list =
		luge_is_digit(*parser->at) || (*parser->at == 'N' && is_at_unresolved_type(parser));
	struct luge_cxx_node *scope = NULL;

	parser->met_ambiguity |= may_be_list;
	if (!may_be_list || parser->reads_as_gcc)
		return read_simple_id(parser, luge_cxx_read_type(parser));
	if (luge_cxx_accept(parser, "N"))
		scope = luge_cxx_read_type(parser);
	while (!parser->failed && !luge_cxx_accept(parser, "E"))
		scope = read_simple_id(parser, scope);
	return read_simple_id(parser, scope);
}

static struct luge_cxx_node *read_function_param(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *parameter;

	if (luge_cxx_accept(parser, "fL"))
		luge_cxx_read_number(parser);
	else
		luge_cxx_expect(parser, "f");
	luge_cxx_expect(parser, "p");
	luge_cxx_read_qualifiers(parser);
	if (luge_cxx_accept(parser, "T"))
		parameter = luge_cxx_text(parser, "this");
	else
		parameter = luge_cxx_numbered(parser, "{parm#%n}", luge_cxx_read_index(parser) + 1);
	return luge_cxx_flag(parameter, LUGE_CXX_IS_PRIMARY);
}

static struct luge_cxx_node *read_call(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *callee = luge_cxx_read_expression(parser);

	return luge_cxx_format(parser, "%A(%b)",
			       callee->kind == LUGE_CXX_ENCODING ? callee->a : callee,
			       luge_cxx_read_list(parser, luge_cxx_read_expression));
}

static struct luge_cxx_node *read_cast(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *type = luge_cxx_read_type(parser);

	if (luge_cxx_accept(parser, "_"))
		return luge_cxx_format(parser, "(%a)(%b)", type,
				       luge_cxx_read_list(parser, luge_cxx_read_expression));
	return luge_cxx_format(parser, "(%a)%B", type, luge_cxx_read_expression(parser));
}

static struct luge_cxx_node *read_new(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *place = luge_cxx_read_until(parser, luge_cxx_read_expression, "_");

	luge_cxx_expect(parser, "_");

	struct luge_cxx_node *made = luge_cxx_format(parser, place ? "new (%b) %a" : "new %a",
						     luge_cxx_read_type(parser), place);

	if (luge_cxx_accept(parser, "E"))
		return made;
	if (luge_cxx_accept(parser, "pi"))
		return luge_cxx_format(parser, "%a(%b)", made,
				       luge_cxx_read_list(parser, luge_cxx_read_expression));
	return luge_cxx_format(parser, "%a%b", made, luge_cxx_read_expression(parser));
}

/* A template argument that points into an object, or a converted pointer to a member: a type, a
 * value, an offset, and then which members of unions are meant. */
static struct luge_cxx_node *read_offset_value(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *value = read_cast(parser);
	const char *format = luge_cxx_accept(parser, "n") ? "%a-%b" : "%a+%b";

	if (luge_is_digit(*parser->at))
		value = luge_cxx_format(parser, format, value, luge_cxx_read_digits(parser));
	while (luge_cxx_is_at(parser, "_0123456789p"))
		parser->at++;
	luge_cxx_expect(parser, "E");
	return value;
}

static struct luge_cxx_node *read_requires(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *parameters = luge_cxx_read_until(parser, luge_cxx_read_type, "_");

	luge_cxx_expect(parser, "_");
	return luge_cxx_format(parser, "requires (%a) {%b}", parameters,
			       luge_cxx_read_list(parser, read_requirement));
}

static struct luge_cxx_node *read_expansion(struct luge_cxx_parser *parser)
{
	return luge_cxx_make(parser, LUGE_CXX_EXPANSION, luge_cxx_read_expression(parser), NULL);
}

static struct luge_cxx_node *read_pack_size(struct luge_cxx_parser *parser)
{
	return luge_cxx_make(parser, LUGE_CXX_PACK_SIZE, luge_cxx_read_expression(parser), NULL);
}

static struct luge_cxx_node *read_expression(struct luge_cxx_parser *parser)
{
	static const struct {
		char code[3];
		luge_cxx_rule *rule;
	} rules[] = {
		{ "L", luge_cxx_read_literal },
		{ "sr", read_unresolved_name },
		{ "cl", read_call },
		{ "cp", read_call },
		{ "cv", read_cast },
		{ "nw", read_new },
		{ "na", read_new },
		{ "so", read_offset_value },
		{ "mc", read_offset_value },
		{ "rQ", read_requires },
		{ "sp", read_expansion },
		{ "sZ", read_pack_size },
	};
	const char *at = parser->at;

	if (*at == 'T')
		return luge_cxx_read_template_args(parser, luge_cxx_read_template_param(parser));
	if (*at == 'f' && (at[1] == 'p' || (at[1] == 'L' && luge_is_digit(at[2]))))
		return read_function_param(parser);
	if (luge_is_digit(*at) || ((*at == 'o' || *at == 'd') && at[1] == 'n'))
		return read_simple_id(parser, NULL);
	for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
		if (luge_cxx_accept(parser, rules[i].code))
			return rules[i].rule(parser);
	for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
		if (luge_cxx_accept(parser, forms[i].code))
			return read_form(parser, &forms[i]);
	return luge_cxx_read_operation(parser);
}

struct luge_cxx_node *luge_cxx_read_expression(struct luge_cxx_parser *parser)
{
	return luge_cxx_descend(parser, read_expression);
}
