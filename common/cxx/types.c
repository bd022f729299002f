/* Types. All but the built-in ones become substitutions. */
#include "common/cxx/parser.h"

#include <string.h>

static struct luge_cxx_node *read_builtin(struct luge_cxx_parser *parser)
{
	static const char by_letter[26][20] = {
		[0] = "signed char",         ['b' - 'a'] = "bool",
		['c' - 'a'] = "char",        ['d' - 'a'] = "double",
		['e' - 'a'] = "long double", ['f' - 'a'] = "float",
		['g' - 'a'] = "__float128",  ['h' - 'a'] = "unsigned char",
		['i' - 'a'] = "int",         ['j' - 'a'] = "unsigned int",
		['l' - 'a'] = "long",        ['m' - 'a'] = "unsigned long",
		['n' - 'a'] = "__int128",    ['o' - 'a'] = "unsigned __int128",
		['s' - 'a'] = "short",       ['t' - 'a'] = "unsigned short",
		['v' - 'a'] = "void",        ['w' - 'a'] = "wchar_t",
		['x' - 'a'] = "long long",   ['y' - 'a'] = "unsigned long long",
		['z' - 'a'] = "...",
	};
	static const struct {
		char code[6];
		char name[18];
	} others[] = {
		{ "Da", "auto" },
		{ "Dc", "decltype(auto)" },
		{ "Dn", "decltype(nullptr)" },
		{ "Dd", "decimal64" },
		{ "De", "decimal128" },
		{ "Df", "decimal32" },
		{ "Dh", "half" },
		{ "Di", "char32_t" },
		{ "Ds", "char16_t" },
		{ "Du", "char8_t" },
		{ "DF16b", "std::bfloat16_t" },
	};
	const char c = *parser->at;

	if (c >= 'a' && c <= 'z' && *by_letter[c - 'a']) {
		parser->at++;
		return luge_cxx_text(parser, by_letter[c - 'a']);
	}
	for (size_t i = 0; c == 'D' && i < sizeof others / sizeof *others; i++)
		if (luge_cxx_accept(parser, others[i].code))
			return luge_cxx_flag(luge_cxx_text(parser, others[i].name),
					     *others[i].name == 'a' ? LUGE_CXX_IS_PRIMARY : 0);
	if (!luge_cxx_accept(parser, "DF"))
		return NULL;

	struct luge_cxx_node *bits = luge_cxx_read_digits(parser);

	if (luge_cxx_accept(parser, "x"))
		return luge_cxx_format(parser, "_Float%ax", bits, NULL);
	luge_cxx_expect(parser, "_");
	return luge_cxx_format(parser, "_Float%a", bits, NULL);
}

static bool ends_parameters(const char *at)
{
	return !*at || strchr("E.Q", *at) || ((*at == 'R' || *at == 'O') && at[1] == 'E');
}

struct luge_cxx_node *luge_cxx_read_parameters(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *list = NULL;
	struct luge_cxx_node **end = &list;

	if (*parser->at == 'v' && ends_parameters(parser->at + 1)) {
		parser->at++;
		return NULL;
	}
	do {
		*end = luge_cxx_make(parser, LUGE_CXX_LIST, luge_cxx_read_type(parser), NULL);
		end = &(*end)->b;
	} while (!ends_parameters(parser->at));
	return list;
}

static bool is_at_function(const struct luge_cxx_parser *parser)
{
	const char *at = parser->at;

	return *at == 'F' || (*at == 'D' && at[1] && strchr("oOwx", at[1]));
}

static struct luge_cxx_node *read_exception_spec(struct luge_cxx_parser *parser)
{
	if (luge_cxx_accept(parser, "Do"))
		return luge_cxx_text(parser, " noexcept");
	if (luge_cxx_accept(parser, "DO"))
		return luge_cxx_format(parser, " noexcept(%a)",
				       luge_cxx_read_list(parser, parser->grammar->expression),
				       NULL);
	if (luge_cxx_accept(parser, "Dw"))
		return luge_cxx_format(parser, " throw(%a)",
				       luge_cxx_read_list(parser, luge_cxx_read_type), NULL);
	return NULL;
}

static struct luge_cxx_node *read_function(struct luge_cxx_parser *parser, unsigned qualifiers)
{
	struct luge_cxx_node *function = luge_cxx_make(parser, LUGE_CXX_FUNCTION, NULL, NULL);

	function->c = read_exception_spec(parser);
	if (luge_cxx_accept(parser, "Dx"))
		function->c = luge_cxx_format(parser, " transaction_safe%a", function->c, NULL);
	luge_cxx_expect(parser, "F");
	luge_cxx_accept(parser, "Y"); /* extern "C" */
	function->a = luge_cxx_read_type(parser);
	function->b = luge_cxx_read_parameters(parser);
	if (luge_cxx_accept(parser, "R"))
		qualifiers |= LUGE_CXX_ON_LVALUE;
	else if (luge_cxx_accept(parser, "O"))
		qualifiers |= LUGE_CXX_ON_RVALUE;
	luge_cxx_expect(parser, "E");
	function->number = qualifiers;
	return function;
}

static struct luge_cxx_node *read_qualified(struct luge_cxx_parser *parser)
{
	const unsigned qualifiers = luge_cxx_read_qualifiers(parser);

	if (is_at_function(parser))
		return read_function(parser, qualifiers);

	struct luge_cxx_node *type =
		luge_cxx_make(parser, LUGE_CXX_QUALIFIED, luge_cxx_read_type(parser), NULL);

	type->number = qualifiers;
	return type;
}

/* A number, an expression or nothing, and then "_". */
static struct luge_cxx_node *read_dimension(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *size = luge_cxx_is_at(parser, "0123456789_")
					     ? luge_cxx_read_digits(parser)
					     : parser->grammar->expression(parser);

	luge_cxx_expect(parser, "_");
	return size;
}

/* Those whose code starts with D. */
static struct luge_cxx_node *read_newer_type(struct luge_cxx_parser *parser)
{
	if (luge_cxx_accept(parser, "Dp"))
		return luge_cxx_make(parser, LUGE_CXX_EXPANSION, luge_cxx_read_type(parser), NULL);
	if (luge_cxx_accept(parser, "Dt") || luge_cxx_accept(parser, "DT"))
		return luge_cxx_flag(
			luge_cxx_format(parser, "decltype (%a)",
					luge_cxx_read_list(parser, parser->grammar->expression),
					NULL),
			LUGE_CXX_IS_DECLTYPE);
	if (luge_cxx_accept(parser, "DB"))
		return luge_cxx_format(parser, "_BitInt(%a)", read_dimension(parser), NULL);
	if (luge_cxx_accept(parser, "DU"))
		return luge_cxx_format(parser, "unsigned _BitInt(%a)", read_dimension(parser),
				       NULL);
	if (luge_cxx_accept(parser, "Dk"))
		return luge_cxx_format(parser, "%a auto", luge_cxx_read_name(parser), NULL);
	if (luge_cxx_accept(parser, "DK"))
		return luge_cxx_format(parser, "%a decltype(auto)", luge_cxx_read_name(parser),
				       NULL);
	if (!luge_cxx_accept(parser, "Dv"))
		return read_function(parser, 0);
	luge_cxx_accept(parser, "_");

	struct luge_cxx_node *size = read_dimension(parser);

	return luge_cxx_format(parser, "%a __vector(%b)", luge_cxx_read_type(parser), size);
}

/* After the type of a conversion operator, arguments are the operator's own. */
static bool takes_arguments(const struct luge_cxx_parser *parser, const struct luge_cxx_node *name)
{
	return *parser->at == 'I' && !(parser->in_conversion && name->kind == LUGE_CXX_PARAMETER);
}

/* `name` is a substitution already, and so is the result. */
static struct luge_cxx_node *apply_arguments(struct luge_cxx_parser *parser,
					     struct luge_cxx_node *name)
{
	if (!takes_arguments(parser, name))
		return name;
	return luge_cxx_remember(parser, luge_cxx_read_template_args(parser, name));
}

static struct luge_cxx_node *read_new_type(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *first;

	switch (*parser->at++) {
	case 'P':
		return luge_cxx_make(parser, LUGE_CXX_POINTER, luge_cxx_read_type(parser), NULL);
	case 'R':
		return luge_cxx_make(parser, LUGE_CXX_LVALUE, luge_cxx_read_type(parser), NULL);
	case 'O':
		return luge_cxx_make(parser, LUGE_CXX_RVALUE, luge_cxx_read_type(parser), NULL);
	case 'C':
		return luge_cxx_format(parser, "%a _Complex", luge_cxx_read_type(parser), NULL);
	case 'G':
		return luge_cxx_format(parser, "%a _Imaginary", luge_cxx_read_type(parser), NULL);
	case 'A':
		first = read_dimension(parser);
		return luge_cxx_make(parser, LUGE_CXX_ARRAY, luge_cxx_read_type(parser), first);
	case 'M':
		first = luge_cxx_read_type(parser);
		return luge_cxx_make(parser, LUGE_CXX_MEMBER, luge_cxx_read_type(parser), first);
	case 'U': /* a vendor's qualifier */
		first = luge_cxx_read_template_args(parser, luge_cxx_read_source_name(parser));
		return luge_cxx_format(parser, "%a %b", luge_cxx_read_type(parser), first);
	case 'u': /* a vendor's type, or a trait such as __remove_cv(T) */
		first = luge_cxx_read_source_name(parser);
		if (!luge_cxx_accept(parser, "I"))
			return first;
		return luge_cxx_format(parser, "%a(%b)", first,
				       luge_cxx_read_list(parser, luge_cxx_read_template_arg));
	default:
		break;
	}
	parser->at--;
	if (*parser->at == 'D')
		return read_newer_type(parser);
	return luge_cxx_is_at(parser, "rVKF") ? read_qualified(parser) : luge_cxx_fail(parser);
}

static struct luge_cxx_node *read_type(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *type = read_builtin(parser);
	bool is_new;

	if (type)
		return type;
	/* struct, union and enum, which are not shown. */
	if (luge_cxx_accept(parser, "Ts") || luge_cxx_accept(parser, "Tu") ||
	    luge_cxx_accept(parser, "Te") || luge_cxx_is_at(parser, "NZ"))
		return luge_cxx_remember(parser, luge_cxx_read_name(parser));
	if (*parser->at == 'T')
		return apply_arguments(
			parser, luge_cxx_remember(parser, luge_cxx_read_template_param(parser)));
	if (!luge_cxx_is_at(parser, "0123456789SWL") &&
	    (*parser->at != 'U' || luge_is_digit(parser->at[1])))
		return luge_cxx_remember(parser, read_new_type(parser));
	type = luge_cxx_read_unscoped_name(parser, &is_new);
	return apply_arguments(parser, is_new ? luge_cxx_remember(parser, type) : type);
}

struct luge_cxx_node *luge_cxx_read_type(struct luge_cxx_parser *parser)
{
	return luge_cxx_descend(parser, read_type);
}
