/* Names, their scopes, and the substitutions that stand for earlier ones. */
#include "common/cxx/parser.h"

#include <string.h>

uint32_t luge_cxx_read_sequence_id(struct luge_cxx_parser *parser)
{
	uint32_t id = 0;

	if (luge_cxx_accept(parser, "_"))
		return 0;
	for (; id < LUGE_CXX_MOST_SUBSTITUTIONS; parser->at++) {
		const char c = *parser->at;

		if (!luge_is_digit(c) && (c < 'A' || c > 'Z'))
			break;
		id = id * 36 + (luge_is_digit(c) ? c - '0' : c - 'A' + 10);
	}
	luge_cxx_expect(parser, "_");
	return id + 1;
}

static struct luge_cxx_node *read_abi_tags(struct luge_cxx_parser *parser,
					   struct luge_cxx_node *name)
{
	struct luge_cxx_node *class_name = parser->class_name;

	while (luge_cxx_accept(parser, "B"))
		name = luge_cxx_flag(luge_cxx_format(parser, "%a[abi:%b]", name,
						     luge_cxx_read_source_name(parser)),
				     name->flags & LUGE_CXX_HAS_NO_RETURN);
	parser->class_name = class_name;
	return name;
}

/* A typedef is spelt out where its constructor or destructor follows. */
static struct luge_cxx_node *read_abbreviation(struct luge_cxx_parser *parser)
{
	static const char stream[] = "std::%a<char, std::char_traits<char> >";
	static const struct {
		char code[2];
		char class_name[16];
		char brief[16];
		const char *whole;
	} abbreviations[] = {
		{ "a", "allocator", "std::%a", "std::%a" },
		{ "b", "basic_string", "std::%a", "std::%a" },
		{ "s", "basic_string", "std::string",
		  "std::%a<char, std::char_traits<char>, std::allocator<char> >" },
		{ "i", "basic_istream", "std::istream", stream },
		{ "o", "basic_ostream", "std::ostream", stream },
		{ "d", "basic_iostream", "std::iostream", stream },
	};

	for (size_t i = 0; i < sizeof abbreviations / sizeof *abbreviations; i++) {
		if (!luge_cxx_accept(parser, abbreviations[i].code))
			continue;

		const bool is_whole = luge_cxx_is_at(parser, "CD") && luge_is_digit(parser->at[1]);

		parser->class_name = luge_cxx_text(parser, abbreviations[i].class_name);

		struct luge_cxx_node *name = luge_cxx_format(
			parser, is_whole ? abbreviations[i].whole : abbreviations[i].brief,
			parser->class_name, NULL);

		return *parser->at == 'B' ? luge_cxx_remember(parser, read_abi_tags(parser, name))
					  : name;
	}
	return luge_cxx_fail(parser);
}

struct luge_cxx_node *luge_cxx_read_substitution(struct luge_cxx_parser *parser)
{
	luge_cxx_expect(parser, "S");
	if (luge_cxx_accept(parser, "t"))
		return luge_cxx_text(parser, "std");
	if (*parser->at >= 'a')
		return read_abbreviation(parser);

	const uint32_t id = luge_cxx_read_sequence_id(parser);

	if (parser->failed || id >= LUGE_CXX_MOST_SUBSTITUTIONS || id >= parser->substitution_count)
		return luge_cxx_fail(parser);
	return parser->memory->substitutions[id];
}

static struct luge_cxx_node *extend_module(struct luge_cxx_parser *parser,
					   struct luge_cxx_node *module)
{
	while (luge_cxx_accept(parser, "W")) {
		const char *format = module ? "%a.%b" : "%b";

		if (luge_cxx_accept(parser, "P"))
			format = "%a:%b";
		module = luge_cxx_make(parser, LUGE_CXX_MODULE, module,
				       luge_cxx_read_source_name(parser));
		module->text = format;
		luge_cxx_remember(parser, module);
	}
	return module;
}

struct luge_cxx_node *luge_cxx_read_module(struct luge_cxx_parser *parser)
{
	return *parser->at == 'W' ? extend_module(parser, NULL) : luge_cxx_fail(parser);
}

/* It tells apart things of one name in one function, and is not shown. */
static void skip_discriminator(struct luge_cxx_parser *parser)
{
	const char *at = parser->at;

	if (at[0] != '_')
		return;
	if (luge_is_digit(at[1])) {
		parser->at += 2;
	} else if (at[1] == '_' && luge_is_digit(at[2])) {
		parser->at += 2;
		luge_cxx_read_index(parser);
	}
}

static struct luge_cxx_node *read_constructor_or_destructor(struct luge_cxx_parser *parser)
{
	const char *format = *parser->at++ == 'D' ? "~%a" : "%a";
	const bool is_inherited = luge_cxx_accept(parser, "I");

	if (!luge_cxx_is_at(parser, "012345") || !parser->class_name)
		return luge_cxx_fail(parser);
	parser->at++;
	if (is_inherited)
		parser->grammar->type(parser);
	return luge_cxx_flag(luge_cxx_format(parser, format, parser->class_name, NULL),
			     LUGE_CXX_HAS_NO_RETURN);
}

static struct luge_cxx_node *read_untagged_name(struct luge_cxx_parser *parser)
{
	if (luge_is_digit(*parser->at))
		return luge_cxx_read_source_name(parser);
	if (luge_cxx_accept(parser, "DC"))
		return luge_cxx_format(parser, "[%a]",
				       luge_cxx_read_list(parser, luge_cxx_read_source_name), NULL);
	if (luge_cxx_is_at(parser, "CD"))
		return read_constructor_or_destructor(parser);
	if (luge_cxx_accept(parser, "Ut"))
		return luge_cxx_numbered(parser, "{unnamed type#%n}",
					 luge_cxx_read_index(parser) + 1);
	if (luge_cxx_accept(parser, "Ub"))
		return luge_cxx_numbered(parser, "{block#%n}", luge_cxx_read_index(parser) + 1);
	if (luge_cxx_accept(parser, "Ul"))
		return luge_cxx_descend(parser, luge_cxx_read_lambda);
	return luge_cxx_read_operator_name(parser);
}

struct luge_cxx_node *luge_cxx_read_unqualified_name(struct luge_cxx_parser *parser,
						     struct luge_cxx_node *module)
{
	module = extend_module(parser, module);

	const bool is_friend = luge_cxx_accept(parser, "F");
	const bool is_internal = luge_cxx_accept(parser, "L");
	struct luge_cxx_node *name = read_untagged_name(parser);

	if (is_internal)
		skip_discriminator(parser);
	if (module)
		name = luge_cxx_flag(luge_cxx_format(parser, "%a@%b", name, module),
				     name->flags & LUGE_CXX_HAS_NO_RETURN);
	name = read_abi_tags(parser, name);
	return is_friend ? luge_cxx_format(parser, "%a[friend]", name, NULL) : name;
}

/* Adds one part to a <prefix>. Clears `*is_new` if the result is already a substitution. */
static struct luge_cxx_node *extend_prefix(struct luge_cxx_parser *parser,
					   struct luge_cxx_node *prefix, bool *is_new)
{
	struct luge_cxx_node *module = NULL;

	if (prefix && *parser->at == 'I')
		return luge_cxx_read_template_args(parser, prefix);
	if (!prefix && *parser->at == 'T')
		return luge_cxx_read_template_param(parser);
	if (!prefix && *parser->at == 'D' && (parser->at[1] == 't' || parser->at[1] == 'T')) {
		*is_new = false;
		return parser->grammar->type(parser);
	}
	if (*parser->at == 'S') {
		module = luge_cxx_read_substitution(parser);
		if (module->kind != LUGE_CXX_MODULE) {
			*is_new = false;
			return prefix ? luge_cxx_fail(parser) : module;
		}
	}
	return luge_cxx_scope(parser, prefix, luge_cxx_read_unqualified_name(parser, module));
}

static struct luge_cxx_node *read_nested_name(struct luge_cxx_parser *parser)
{
	unsigned qualifiers = luge_cxx_read_qualifiers(parser);
	struct luge_cxx_node *name = NULL;

	if (luge_cxx_accept(parser, "R"))
		qualifiers |= LUGE_CXX_ON_LVALUE;
	else if (luge_cxx_accept(parser, "O"))
		qualifiers |= LUGE_CXX_ON_RVALUE;
	else if (luge_cxx_accept(parser, "H"))
		qualifiers |= LUGE_CXX_EXPLICIT_THIS;
	while (!parser->failed) {
		bool is_new = true;

		name = extend_prefix(parser, name, &is_new);
		if (luge_cxx_accept(parser, "E"))
			break;
		if (is_new)
			luge_cxx_remember(parser, name);
		/* It marks a variable whose initialiser holds what follows. */
		luge_cxx_accept(parser, "M");
	}
	parser->method_qualifiers = qualifiers;
	return parser->failed ? luge_cxx_fail(parser) : name;
}

static struct luge_cxx_node *read_local_name(struct luge_cxx_parser *parser)
{
	/* This level is counted apart from `depth`, so that the function still notes progress. */
	if (parser->depth + ++parser->open_locals > LUGE_CXX_DEEPEST)
		luge_cxx_fail(parser);

	struct luge_cxx_node *scope = parser->grammar->encoding(parser);
	struct luge_cxx_node *entity;

	parser->open_locals--;
	luge_cxx_expect(parser, "E");
	/* A function's return type is not shown where it is a scope. */
	if (scope->kind == LUGE_CXX_ENCODING)
		scope->b->a = NULL;
	if (luge_cxx_accept(parser, "d"))
		scope = luge_cxx_scope(parser, scope,
				       luge_cxx_numbered(parser, "{default arg#%n}",
							 luge_cxx_read_index(parser) + 1));
	if (luge_cxx_accept(parser, "s"))
		entity = luge_cxx_text(parser, "string literal");
	else
		entity = luge_cxx_descend(parser, luge_cxx_read_name);
	skip_discriminator(parser);
	return luge_cxx_scope(parser, scope, entity);
}

struct luge_cxx_node *luge_cxx_read_unscoped_name(struct luge_cxx_parser *parser, bool *is_new)
{
	struct luge_cxx_node *name =
		luge_cxx_accept(parser, "St") ? luge_cxx_text(parser, "std") : NULL;

	*is_new = true;
	if (luge_cxx_is_at(parser, "IT"))
		return luge_cxx_fail(parser);
	return extend_prefix(parser, name, is_new);
}

struct luge_cxx_node *luge_cxx_read_name(struct luge_cxx_parser *parser)
{
	if (luge_cxx_accept(parser, "N"))
		return read_nested_name(parser);
	if (luge_cxx_accept(parser, "Z"))
		return read_local_name(parser);

	bool is_new;
	struct luge_cxx_node *name = luge_cxx_read_unscoped_name(parser, &is_new);

	if (is_new && *parser->at == 'I')
		luge_cxx_remember(parser, name);
	name = luge_cxx_read_template_args(parser, name);
	parser->method_qualifiers = 0;
	return name;
}
