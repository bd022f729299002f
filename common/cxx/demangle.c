#include "common/cxx/demangle.h"

#include "common/cxx/declarators.h"
#include "common/cxx/parser.h"

#include <limits.h>
#include <string.h>

static const struct luge_cxx_grammar grammar = {
	.name = luge_cxx_read_name,
	.type = luge_cxx_read_type,
	.parameters = luge_cxx_read_parameters,
	.expression = luge_cxx_read_expression,
	.encoding = luge_cxx_read_encoding,
};

/* The optimiser marks its copies of a function with suffixes such as .cold and .part.0. */
static struct luge_cxx_node *read_clones(struct luge_cxx_parser *parser, struct luge_cxx_node *name)
{
	while (*parser->at == '.') {
		const char *start = parser->at;
		const char *end = start + 1 + strcspn(start + 1, ".");

		while (*end == '.' && luge_is_digit(end[1]))
			end += 1 + strcspn(end + 1, ".");
		parser->at = end;
		name = luge_cxx_format(parser, "%a [clone %b]", name,
				       luge_cxx_bytes(parser, start, end - start));
	}
	return name;
}

static struct luge_cxx_node *read_symbol(struct luge_cxx_parser *parser)
{
	struct luge_cxx_node *tree = read_clones(parser, luge_cxx_read_encoding(parser));

	return parser->failed || *parser->at ? NULL : tree;
}

static void print_to_fit(const struct luge_cxx_node *tree, char *buffer, size_t size)
{
	static const unsigned levels[] = { UINT_MAX, 4, 2, 1, 0 };

	for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
		if (luge_cxx_print_tree(tree, levels[i], buffer, size))
			return;
}

bool luge_demangle_cxx(const char *symbol, struct luge_cxx_memory *memory, char *buffer,
		       size_t size)
{
	if (!size || strncmp(symbol, "_Z", 2) != 0)
		return false;

	const struct luge_cxx_parser start = { .at = symbol + 2,
					       .grammar = &grammar,
					       .memory = memory };
	struct luge_cxx_parser parser = start;
	const struct luge_cxx_node *tree = read_symbol(&parser);

	if (!tree && parser.met_ambiguity) {
		parser = start;
		parser.reads_as_gcc = true;
		tree = read_symbol(&parser);
		if (!tree) {
			parser = start;
			read_symbol(&parser);
		}
	}
	if (!tree && !parser.understood.a)
		return false;
	print_to_fit(tree ? tree : &parser.understood, buffer, size);
	return true;
}
