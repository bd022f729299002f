/* What the parts of the grammar share: a place in the symbol, and the tree so far. The rules are
 * those of the Itanium C++ ABI, section 5.1, and go by its names for them. */
#ifndef LUGE_COMMON_CXX_PARSER_H
#define LUGE_COMMON_CXX_PARSER_H

#include "common/cxx/tree.h"
#include "common/typography.h"

#include <stdbool.h>
#include <stddef.h>

/* The runtime parses on the stacks of the program's threads. */
enum { LUGE_CXX_DEEPEST = 128 };

/* Once `failed`, the rest of the symbol is empty and rules return a node that means nothing, so
 * that callers need not check each step. */
struct luge_cxx_parser {
	const char *at;
	const struct luge_cxx_grammar *grammar;
	struct luge_cxx_memory *memory;
	uint32_t node_count;
	uint32_t substitution_count;
	unsigned depth;
	unsigned open_locals;       /* how many <local-name>s the function being read encloses */
	unsigned method_qualifiers; /* of the <name> read last */
	struct luge_cxx_node *class_name; /* what a constructor here would be called */
	struct luge_cxx_node understood;  /* what to print should the rest fail, if it has `a` */
	struct luge_cxx_node meaningless;
	bool failed;
	bool in_conversion;
	/* gcc writes the scope of an <unresolved-name> as a type, and clang does not. */
	bool met_ambiguity;
	bool reads_as_gcc;
};

typedef struct luge_cxx_node *luge_cxx_rule(struct luge_cxx_parser *parser);

/* The grammar is recursive. A file uses the rules of those listed before it below by name, and
 * reaches later ones through this. */
struct luge_cxx_grammar {
	luge_cxx_rule *name;
	luge_cxx_rule *type;
	luge_cxx_rule *parameters;
	luge_cxx_rule *expression;
	luge_cxx_rule *encoding;
};

struct luge_cxx_node *luge_cxx_fail(struct luge_cxx_parser *parser);

/* Goes past `code` if it comes next. */
static inline bool luge_cxx_accept(struct luge_cxx_parser *parser, const char *code)
{
	size_t size = 0;

	for (; code[size]; size++)
		if (parser->at[size] != code[size])
			return false;
	parser->at += size;
	return true;
}

void luge_cxx_expect(struct luge_cxx_parser *parser, const char *code);

/* Whether the next character is one of these. */
bool luge_cxx_is_at(const struct luge_cxx_parser *parser, const char *characters);

/* Decimal digits, of which none mean 0. */
uint32_t luge_cxx_read_number(struct luge_cxx_parser *parser);

/* "_" is 0, "0_" is 1, and so on. */
uint32_t luge_cxx_read_index(struct luge_cxx_parser *parser);

/* Digits as text, however many. */
struct luge_cxx_node *luge_cxx_read_digits(struct luge_cxx_parser *parser);

luge_cxx_rule luge_cxx_read_source_name;
unsigned luge_cxx_read_qualifiers(struct luge_cxx_parser *parser);

/* Applies a rule one level deeper. Every cycle of the grammar but <local-name> goes through here.
 */
struct luge_cxx_node *luge_cxx_descend(struct luge_cxx_parser *parser, luge_cxx_rule *rule);

/* Applies a rule until one of `ends`, which it leaves, or the end of the symbol. */
struct luge_cxx_node *luge_cxx_read_until(struct luge_cxx_parser *parser, luge_cxx_rule *rule,
					  const char *ends);

/* Applies a rule until "E", and goes past that. */
struct luge_cxx_node *luge_cxx_read_list(struct luge_cxx_parser *parser, luge_cxx_rule *rule);

/* New nodes. The arguments of one call may hold one rule at most: C leaves their order open. */
struct luge_cxx_node *luge_cxx_make(struct luge_cxx_parser *parser, enum luge_cxx_kind kind,
				    struct luge_cxx_node *a, struct luge_cxx_node *b);
struct luge_cxx_node *luge_cxx_format(struct luge_cxx_parser *parser, const char *format,
				      struct luge_cxx_node *a, struct luge_cxx_node *b);
struct luge_cxx_node *luge_cxx_numbered(struct luge_cxx_parser *parser, const char *format,
					uint32_t number);
struct luge_cxx_node *luge_cxx_bytes(struct luge_cxx_parser *parser, const char *bytes,
				     size_t size);
struct luge_cxx_node *luge_cxx_text(struct luge_cxx_parser *parser, const char *text);
struct luge_cxx_node *luge_cxx_scope(struct luge_cxx_parser *parser, struct luge_cxx_node *scope,
				     struct luge_cxx_node *name);

/* Both return `node`. The second lets later substitutions refer to it. */
struct luge_cxx_node *luge_cxx_flag(struct luge_cxx_node *node, unsigned flags);
struct luge_cxx_node *luge_cxx_remember(struct luge_cxx_parser *parser, struct luge_cxx_node *node);

/* Notes how to print the symbol if nothing after the function's `name` can be read. */
void luge_cxx_note_progress(struct luge_cxx_parser *parser, struct luge_cxx_node *name,
			    bool before_arguments);

/* operators.c. An operation is a unary or a binary operator with its operands. */
luge_cxx_rule luge_cxx_read_operator_name, luge_cxx_read_operation, luge_cxx_read_operator_sign;

/* templates.c. The last returns `name` itself if no <template-args> come next. */
luge_cxx_rule luge_cxx_read_template_param, luge_cxx_read_template_arg, luge_cxx_read_lambda;
struct luge_cxx_node *luge_cxx_read_template_args(struct luge_cxx_parser *parser,
						  struct luge_cxx_node *name);

/* names.c */
luge_cxx_rule luge_cxx_read_name, luge_cxx_read_substitution, luge_cxx_read_module;

/* As luge_cxx_read_index(), in base 36. */
uint32_t luge_cxx_read_sequence_id(struct luge_cxx_parser *parser);

/* Or a substitution, for which `*is_new` is false. */
struct luge_cxx_node *luge_cxx_read_unscoped_name(struct luge_cxx_parser *parser, bool *is_new);

/* `module` is one that a substitution has named, or NULL. */
struct luge_cxx_node *luge_cxx_read_unqualified_name(struct luge_cxx_parser *parser,
						     struct luge_cxx_node *module);

/* types.c. A lone void is no parameter. */
luge_cxx_rule luge_cxx_read_type, luge_cxx_read_parameters;

/* literals.c and expressions.c */
luge_cxx_rule luge_cxx_read_expression, luge_cxx_read_literal;

/* encodings.c */
luge_cxx_rule luge_cxx_read_encoding;

#endif
