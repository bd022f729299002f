/* Types that C++ writes around what they declare. Each is printed in two halves: "int (*" and
 * ")[3]" for a pointer to an array. */
#include "common/cxx/declarators.h"

#include "common/cxx/printer.h"

/* A pointer, a reference or a qualifier, with the type that it applies to. */
struct modifier {
	const struct luge_cxx_node *target;
	uint8_t kind;
};

static bool is_reference(unsigned kind)
{
	return kind == LUGE_CXX_LVALUE || kind == LUGE_CXX_RVALUE;
}

/* References to references collapse. The bindings become those of the target. */
static struct modifier modifier_of(struct luge_cxx_printer *printer,
				   const struct luge_cxx_node *type)
{
	struct modifier modifier = { luge_cxx_resolve(printer, type->a), type->kind };

	while (is_reference(modifier.kind) && is_reference(modifier.target->kind) &&
	       luge_cxx_step(printer)) {
		if (modifier.target->kind == LUGE_CXX_LVALUE)
			modifier.kind = LUGE_CXX_LVALUE;
		modifier.target = luge_cxx_resolve(printer, modifier.target->a);
	}
	return modifier;
}

/* The kind of what lies under a type's qualifiers, or under its pointers and references too. */
static unsigned kind_under(struct luge_cxx_printer *printer, const struct luge_cxx_node *type,
			   enum luge_cxx_kind last_skipped)
{
	const struct luge_cxx_bindings *bindings = printer->bindings;

	type = luge_cxx_resolve(printer, type);
	while (type->kind >= LUGE_CXX_QUALIFIED && type->kind <= last_skipped &&
	       luge_cxx_step(printer))
		type = luge_cxx_resolve(printer, type->a);
	printer->bindings = bindings;
	return type->kind;
}

static bool needs_parentheses(struct luge_cxx_printer *printer, struct modifier modifier)
{
	return modifier.target->kind == LUGE_CXX_FUNCTION ||
	       (modifier.kind != LUGE_CXX_QUALIFIED &&
		kind_under(printer, modifier.target, LUGE_CXX_QUALIFIED) == LUGE_CXX_ARRAY);
}

static void put_qualifiers(struct luge_cxx_printer *printer, unsigned qualifiers)
{
	static const char words[][10] = { " const", " volatile", " restrict", " &", " &&" };

	for (size_t bit = 0; bit < sizeof words / sizeof *words; bit++)
		if (qualifiers >> bit & 1)
			luge_cxx_put(printer, words[bit]);
}

static void open_parenthesis(struct luge_cxx_printer *printer, struct modifier modifier)
{
	const bool is_joined = printer->last == '*' && modifier.target->kind == LUGE_CXX_FUNCTION &&
			       modifier.kind != LUGE_CXX_MEMBER;

	luge_cxx_put(printer, is_joined || printer->last == ' ' ? "(" : " (");
}

static void print_left(struct luge_cxx_printer *printer, const struct luge_cxx_node *type,
		       unsigned outer_qualifiers);

static void print_modifier(struct luge_cxx_printer *printer, const struct luge_cxx_node *type,
			   unsigned outer_qualifiers)
{
	const struct luge_cxx_bindings *bindings = printer->bindings;
	const struct modifier modifier = modifier_of(printer, type);

	print_left(printer, modifier.target,
		   type->kind == LUGE_CXX_QUALIFIED ? outer_qualifiers | type->number : 0);
	if (needs_parentheses(printer, modifier))
		open_parenthesis(printer, modifier);
	printer->bindings = bindings;
	if (modifier.kind == LUGE_CXX_QUALIFIED) {
		put_qualifiers(printer, type->number & ~outer_qualifiers);
	} else if (modifier.kind == LUGE_CXX_MEMBER) {
		luge_cxx_put(printer, printer->last == '(' ? "" : " ");
		luge_cxx_print(printer, type->b);
		luge_cxx_put(printer, "::*");
	} else if (modifier.kind == LUGE_CXX_POINTER) {
		luge_cxx_put(printer, "*");
	} else {
		luge_cxx_put(printer, modifier.kind == LUGE_CXX_LVALUE ? "&" : "&&");
	}
}

/* `outer_qualifiers` will follow, so the type does not repeat them. */
static void print_left(struct luge_cxx_printer *printer, const struct luge_cxx_node *type,
		       unsigned outer_qualifiers)
{
	const struct luge_cxx_bindings *bindings = printer->bindings;

	if (!luge_cxx_enter(printer))
		return;
	type = luge_cxx_resolve(printer, type);
	if (type->kind < LUGE_CXX_PARAMETER) {
		luge_cxx_print(printer, type);
	} else if (type->kind == LUGE_CXX_PARAMETER) {
		luge_cxx_put(printer, "auto:");
		luge_cxx_put_number(printer, type->number + 1);
	} else if (type->kind == LUGE_CXX_ARRAY) {
		print_left(printer, type->a, outer_qualifiers);
	} else if (type->kind != LUGE_CXX_FUNCTION) {
		print_modifier(printer, type, outer_qualifiers);
	} else if (type->a) {
		print_left(printer, type->a, 0);
		if (kind_under(printer, type->a, LUGE_CXX_MEMBER) < LUGE_CXX_ARRAY)
			luge_cxx_put(printer, " ");
	}
	printer->bindings = bindings;
	printer->depth--;
}

static void print_parameters(struct luge_cxx_printer *printer, const struct luge_cxx_node *function)
{
	luge_cxx_put(printer, function->number & LUGE_CXX_EXPLICIT_THIS ? "(this " : "(");
	if (printer->hides_parameters)
		luge_cxx_put(printer, "...");
	else
		luge_cxx_print(printer, function->b);
	luge_cxx_put(printer, ")");
	luge_cxx_print(printer, function->c);
	put_qualifiers(printer, function->number);
}

static void print_right(struct luge_cxx_printer *printer, const struct luge_cxx_node *type)
{
	const struct luge_cxx_bindings *bindings = printer->bindings;
	bool follows_bound = false;

	while (type && luge_cxx_step(printer)) {
		type = luge_cxx_resolve(printer, type);
		if (type->kind <= LUGE_CXX_PARAMETER)
			break;
		if (type->kind == LUGE_CXX_FUNCTION) {
			print_parameters(printer, type);
			type = type->a;
		} else if (type->kind == LUGE_CXX_ARRAY) {
			luge_cxx_put(printer, follows_bound ? "[" : " [");
			luge_cxx_print(printer, type->b);
			luge_cxx_put(printer, "]");
			follows_bound = true;
			type = type->a;
		} else {
			const struct modifier modifier = modifier_of(printer, type);

			luge_cxx_put(printer, needs_parentheses(printer, modifier) ? ")" : "");
			follows_bound &= modifier.kind == LUGE_CXX_QUALIFIED;
			type = modifier.target;
		}
	}
	printer->bindings = bindings;
}

static void print_type(struct luge_cxx_printer *printer, const struct luge_cxx_node *type)
{
	print_left(printer, type, 0);
	print_right(printer, type);
}

static void print_function(struct luge_cxx_printer *printer, const struct luge_cxx_node *function)
{
	const struct luge_cxx_bindings own = { function->c, printer->bindings, false };
	const struct luge_cxx_bindings *in_type = function->c ? &own : own.outer;
	struct luge_cxx_node type = *function->b;

	/* A return type can be an expression of any size, which would crowd out the name. */
	if (printer->hides_parameters)
		type.a = NULL;
	printer->bindings = in_type;
	print_left(printer, &type, 0);
	printer->bindings = own.outer;
	luge_cxx_print(printer, function->a);
	printer->bindings = in_type;
	print_right(printer, &type);
	printer->bindings = own.outer;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the printer */
bool luge_cxx_print_tree(const struct luge_cxx_node *tree, unsigned levels, char *buffer,
			 size_t size)
{
	struct luge_cxx_printer printer = {
		.print_type = print_type,
		.print_function = print_function,
		.out = buffer,
		.room = size - 1,
		.hides_parameters = !levels,
		.levels = levels,
		.pack_index = UINT32_MAX,
	};

	luge_cxx_print(&printer, tree);
	*printer.out = '\0';
	return !printer.stopped;
}
