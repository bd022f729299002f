/* Spells out the nodes of a tree, but for types and functions. */
#ifndef LUGE_COMMON_CXX_PRINTER_H
#define LUGE_COMMON_CXX_PRINTER_H

#include "common/cxx/tree.h"

#include <stdbool.h>
#include <stddef.h>

/* What template parameters stand for. It depends on where they are printed, since a substitution
 * can carry one from one function's signature into another's. */
struct luge_cxx_bindings {
	const struct luge_cxx_node *arguments; /* or a lambda's template parameters */
	const struct luge_cxx_bindings *outer; /* those that hold within the arguments */
	bool is_lambda;
};

/* Once `stopped`, nothing more is printed. */
struct luge_cxx_printer {
	/* From declarators.c: for a type of any kind from LUGE_CXX_PARAMETER on, and for a
	 * LUGE_CXX_ENCODING. */
	void (*print_type)(struct luge_cxx_printer *printer, const struct luge_cxx_node *type);
	void (*print_function)(struct luge_cxx_printer *printer,
			       const struct luge_cxx_node *function);
	char *out;
	size_t room;
	char last; /* written, even if it was then taken back */
	bool stopped;
	bool hides_parameters;
	unsigned levels;
	unsigned depth;
	uint32_t steps;
	uint32_t pack_index; /* of the item that a pack stands for, or UINT32_MAX for all */
	const struct luge_cxx_bindings *bindings;
	const struct luge_cxx_node *own_arguments; /* of the template whose name is being printed */
};

void luge_cxx_put(struct luge_cxx_printer *printer, const char *text);

/* NULL prints nothing. */
void luge_cxx_print(struct luge_cxx_printer *printer, const struct luge_cxx_node *node);

/* Counts a step, and returns whether to go on. */
bool luge_cxx_step(struct luge_cxx_printer *printer);

/* The same, one level deeper. If it returns true, the caller ends with `depth--`. */
bool luge_cxx_enter(struct luge_cxx_printer *printer);

/* Follows template parameters to what they stand for, and changes the bindings to those that hold
 * there. Returns a parameter only if it stands for nothing, as a lambda's `auto` does. */
const struct luge_cxx_node *luge_cxx_resolve(struct luge_cxx_printer *printer,
					     const struct luge_cxx_node *node);

void luge_cxx_put_number(struct luge_cxx_printer *printer, uint32_t number);

#endif
