/* Operators, as the names of functions and in expressions. */
#include "common/cxx/parser.h"

struct operator_code {
	char code[3];
	uint8_t operands; /* 0 if it has a form of its own in expressions.c */
	char sign[10];
};

static const struct operator_code operators[] = {
	{ "nw", 0, " new" },      { "na", 0, " new[]" },    { "dl", 0, " delete" },
	{ "da", 0, " delete[]" }, { "aw", 0, " co_await" }, { "cl", 0, "()" },
	{ "ix", 0, "[]" },        { "qu", 0, "?" },         { "pp", 0, "++" },
	{ "mm", 0, "--" },        { "ps", 1, "+" },         { "ng", 1, "-" },
	{ "ad", 1, "&" },         { "de", 1, "*" },         { "co", 1, "~" },
	{ "nt", 1, "!" },         { "pl", 2, "+" },         { "mi", 2, "-" },
	{ "ml", 2, "*" },         { "dv", 2, "/" },         { "rm", 2, "%" },
	{ "an", 2, "&" },         { "or", 2, "|" },         { "eo", 2, "^" },
	{ "aS", 2, "=" },         { "pL", 2, "+=" },        { "mI", 2, "-=" },
	{ "mL", 2, "*=" },        { "dV", 2, "/=" },        { "rM", 2, "%=" },
	{ "aN", 2, "&=" },        { "oR", 2, "|=" },        { "eO", 2, "^=" },
	{ "ls", 2, "<<" },        { "rs", 2, ">>" },        { "lS", 2, "<<=" },
	{ "rS", 2, ">>=" },       { "eq", 2, "==" },        { "ne", 2, "!=" },
	{ "lt", 2, "<" },         { "gt", 2, ">" },         { "le", 2, "<=" },
	{ "ge", 2, ">=" },        { "ss", 2, "<=>" },       { "aa", 2, "&&" },
	{ "oo", 2, "||" },        { "cm", 2, "," },         { "pm", 2, "->*" },
	{ "pt", 2, "->" },        { "dt", 2, "." },         { "ds", 2, ".*" },
};

static const struct operator_code *read_code(struct luge_cxx_parser *parser)
{
	for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
		if (luge_cxx_accept(parser, operators[i].code))
			return &operators[i];
	luge_cxx_fail(parser);
	return operators;
}

struct luge_cxx_node *luge_cxx_read_operator_sign(struct luge_cxx_parser *parser)
{
	return luge_cxx_text(parser, read_code(parser)->sign);
}

struct luge_cxx_node *luge_cxx_read_operator_name(struct luge_cxx_parser *parser)
{
	if (luge_cxx_accept(parser, "li"))
		return luge_cxx_format(parser, "operator\"\" %a", luge_cxx_read_source_name(parser),
				       NULL);
	if (parser->at[0] == 'v' && luge_is_digit(parser->at[1])) {
		parser->at += 2;
		return luge_cxx_format(parser, "operator %a", luge_cxx_read_source_name(parser),
				       NULL);
	}
	if (!luge_cxx_accept(parser, "cv"))
		return luge_cxx_format(parser, "operator%a", luge_cxx_read_operator_sign(parser),
				       NULL);

	const bool in_conversion = parser->in_conversion;

	parser->in_conversion = true;

	struct luge_cxx_node *type = parser->grammar->type(parser);

	parser->in_conversion = in_conversion;
	return luge_cxx_flag(luge_cxx_make(parser, LUGE_CXX_CONVERSION, type, NULL),
			     LUGE_CXX_HAS_NO_RETURN);
}

/* The address of a function in a scope is written without its parameters. */
static struct luge_cxx_node *addressed(struct luge_cxx_node *operand)
{
	const bool is_plain_member = operand->kind == LUGE_CXX_ENCODING &&
				     operand->a->kind == LUGE_CXX_SCOPE && !operand->b->number;

	return is_plain_member ? operand->a : operand;
}

struct luge_cxx_node *luge_cxx_read_operation(struct luge_cxx_parser *parser)
{
	const struct operator_code *code = read_code(parser);
	struct luge_cxx_node *operation = luge_cxx_format(parser, "%c%A", NULL, NULL);

	if (!code->operands)
		return luge_cxx_fail(parser);
	operation->c = luge_cxx_text(parser, code->sign);
	operation->a = parser->grammar->expression(parser);
	if (code->operands == 2) {
		/* A bare > would seem to close a list of template arguments. */
		operation->text = *code->sign == '>' && !code->sign[1] ? "(%A%c%B)" : "%A%c%B";
		operation->b = parser->grammar->expression(parser);
	} else if (*code->sign == '&') {
		operation->a = addressed(operation->a);
	}
	return operation;
}
