/* Spells a tree out. */
#ifndef LUGE_COMMON_CXX_DECLARATORS_H
#define LUGE_COMMON_CXX_DECLARATORS_H

#include "common/cxx/tree.h"

#include <stdbool.h>
#include <stddef.h>

/* Template arguments that lie within `levels` others become "...", and with 0 so do parameters.
 * Returns false if it ran out of room, steps or depth. The text is NUL-ended either way. */
bool luge_cxx_print_tree(const struct luge_cxx_node *tree, unsigned levels, char *buffer,
			 size_t size);

#endif
