#include "cli/report/branches.h"

#include "cli/core/memory.h"
#include "cli/core/output.h"
#include "cli/report/ranking.h"
#include "cli/report/waiting.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

/* Past this many levels the indentation starts again, behind the depth in figures. */
enum { MOST_LEVELS = 16 };

/* Relinks a copy of the tree to hold only the heaviest nodes. A parent ranks before its children,
 * since it weighs no less and stands before them. */
static size_t prune(const struct branches *branches, struct tree *kept)
{
	const struct tree *tree = branches->tree;
	struct ranking *ranks = allocate(tree->count, sizeof *ranks);
	size_t count = 0;

	for (size_t node = 1; node < tree->count; node++) {
		const uint64_t weight =
			branches->weights ? branches->weights[node] : tree->nodes[node].total_ns;

		if (weight || !branches->hides_zero)
			ranks[count++] = (struct ranking){ weight, node };
	}
	rank(ranks, count);
	kept->nodes = allocate(tree->count, sizeof *kept->nodes);
	for (size_t at = least(count, branches->limit); at--;) {
		const size_t node = ranks[at].item;
		const uint32_t parent = tree->nodes[node].parent;

		kept->nodes[node].parent = parent;
		kept->nodes[node].next_sibling = kept->nodes[parent].first_child;
		kept->nodes[parent].first_child = (uint32_t)node;
	}
	free(ranks);
	return count;
}

static char *draw_prefix(const struct tree *kept, uint32_t node, uint32_t depth)
{
	const size_t levels = depth < 2 ? 0 : (depth - 2) % MOST_LEVELS + 1;
	char lines[2 * MOST_LEVELS + 1] = "";

	for (size_t level = levels; level--; node = kept->nodes[node].parent) {
		const bool goes_on = kept->nodes[node].next_sibling;
		const bool is_own = level + 1 == levels;

		lines[2 * level] = " |`|"[goes_on + 2 * is_own];
		lines[2 * level + 1] = is_own ? '-' : ' ';
	}
	return depth > MOST_LEVELS + 1 ? format_text("[%u] %s", depth, lines)
				       : format_text("%s", lines);
}

size_t branches_draw(const struct branches *branches, struct table *table)
{
	struct tree kept = { 0 };
	const size_t count = prune(branches, &kept);

	for (uint32_t node = 0; (node = tree_next(&kept, node));) {
		const struct tree_node *whole = &branches->tree->nodes[node];
		struct row *row = table_add_function(table, branches->trace, whole->function);

		row->prefix = draw_prefix(&kept, node, whole->depth);
		branches->fill(branches, node, row);
	}
	free(kept.nodes);
	return count;
}

const struct column time_columns[] = { { "Total", 0 }, { "%", 1 },   { "Self", 0 },
				       { "Calls", 0 }, WAIT_COLUMNS, { 0 } };

void fill_times(const struct branches *branches, uint32_t node, struct row *row)
{
	const struct tree_node *nodes = branches->tree->nodes;
	const uint64_t of_self = self_resolution(branches->trace, nodes[node].coarseness);

	row->cells[0] = show_coarse_duration(
		nodes[node].total_ns, total_resolution(branches->trace, nodes[node].coarseness));
	row->cells[1] = branches->weights ? show_share(branches->weights[node], *branches->weights)
					  : show_share(nodes[node].total_ns, nodes->total_ns);
	row->cells[2] = show_coarse_duration(nodes[node].self_ns, of_self);
	row->cells[3] = show_count(nodes[node].calls);
	if (waits_matter(nodes->waits, nodes->total_ns))
		fill_waits(&row->cells[4], nodes[node].waits, of_self);
}

void branch_print_json(const struct trace *trace, const struct tree *tree, uint32_t top,
		       void (*fields)(const void *context, uint32_t node), const void *context)
{
	const uint32_t top_depth = tree->nodes[top].depth;

	for (uint32_t node = top;;) {
		const uint32_t next = tree_next(tree, node);
		const uint32_t next_depth = (uint32_t)greatest(tree->nodes[next].depth, top_depth);

		putchar('\n');
		json_open_function(trace, tree->nodes[node].function);
		json_print_coarse(tree->nodes[node].coarseness & CALL_COARSE);
		fields(context, node);
		json_print_waits(tree->nodes[node].self_ns, tree->nodes[node].waits);
		fputs(", \"children\": [", stdout);
		for (uint32_t depth = tree->nodes[node].depth; depth >= next_depth; depth--)
			fputs("]}", stdout);
		output_check(stdout);
		if (next_depth == top_depth)
			return;
		fputs(next_depth <= tree->nodes[node].depth ? "," : "", stdout);
		node = next;
	}
}
