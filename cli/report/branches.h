/* Draws a call tree into a table, keeping its heaviest nodes. */
#ifndef LUGE_CLI_REPORT_BRANCHES_H
#define LUGE_CLI_REPORT_BRANCHES_H

#include "cli/report/table.h"
#include "reader/queries/tree.h"

/* A weight for each node, no less than that of any child; nodes of weight 0 are left out if
 * `hides_zero`. Adds `limit` rows at most, in depth-first order and the heaviest sibling first, and
 * has `fill` put in their figures. Returns how many nodes there were to choose from. */
struct branches {
	const struct trace *trace;
	const struct tree *tree;
	const uint64_t *weights; /* NULL for total_ns */
	bool hides_zero;
	size_t limit;
	void (*fill)(const struct branches *branches, uint32_t node, struct row *row);
	const void *context;
};

size_t branches_draw(const struct branches *branches, struct table *table);

/* The columns and figures of a tree by time. */
extern const struct column time_columns[];
void fill_times(const struct branches *branches, uint32_t node, struct row *row);

/* Prints node `top` as a JSON object, with its "children". `fields` adds members, each after a
 * comma. */
void branch_print_json(const struct trace *trace, const struct tree *tree, uint32_t top,
		       void (*fields)(const void *context, uint32_t node), const void *context);

#endif
