#include "cli/assemble/loops.h"

#include "cli/core/memory.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

/* A line, as a node of the graph of what can follow what. */
struct node {
	struct node *next[2]; /* by falling through, and by a branch */
	size_t ways_in;
};

struct target {
	unsigned long number;
	struct node *node;
};

static unsigned long target_number(const char *label)
{
	return strtoul(label + strlen(".L"), NULL, 10);
}

static int compare_targets(const void *left, const void *right)
{
	const struct target *a = left;
	const struct target *b = right;

	return order_of(a->number, b->number);
}

/* A jump through a table falls into the table, which follows it, and each row is then a branch. The
 * rows of an exception table are none. */
static const char *branch_target(const struct line *line)
{
	const bool is_row = line_is(line, ".long") || line_is(line, ".quad") ||
			    line_is(line, ".byte") || line_is(line, ".2byte") ||
			    line_is(line, ".word");

	return is_row || line->kind == LINE_INSTRUCTION ? find_target(line->text) : NULL;
}

static bool falls_through(const struct line *line)
{
	return line->exit == LINE_STAYS && strcmp(line->pattern, "jump") != 0;
}

static void link_nodes(const struct listed_function *function, struct node *nodes, size_t count)
{
	struct target *targets = allocate(count, sizeof *targets);
	size_t target_count = 0;

	for (size_t i = 0; i < count; i++)
		if (function->label[i].kind == LINE_TARGET)
			targets[target_count++] =
				(struct target){ target_number(function->label[i].text),
						 &nodes[i] };
	qsort(targets, target_count, sizeof *targets, compare_targets);
	for (size_t i = 0; i < count; i++) {
		const char *label = branch_target(&function->label[i]);
		const struct target *target =
			label ? bsearch(&(struct target){ .number = target_number(label) }, targets,
					target_count, sizeof *targets, compare_targets)
			      : NULL;

		if (i + 1 < count && falls_through(&function->label[i]))
			nodes[i].next[0] = &nodes[i + 1];
		if (target)
			nodes[i].next[1] = target->node;
		for (int way = 0; way < 2; way++)
			if (nodes[i].next[way])
				nodes[i].next[way]->ways_in++;
	}
	free(targets);
}

/* Takes away each node that nothing leads to any more. Only a loop keeps some from going. */
bool function_has_loop(const struct listed_function *function)
{
	const size_t count = (size_t)(function->end - function->label);
	struct node *nodes = allocate(count, sizeof *nodes);
	size_t *gone = allocate(count, sizeof *gone);
	size_t gone_count = 0;

	link_nodes(function, nodes, count);
	for (size_t i = 0; i < count; i++)
		if (!nodes[i].ways_in)
			gone[gone_count++] = i;
	for (size_t i = 0; i < gone_count; i++) {
		for (int way = 0; way < 2; way++) {
			struct node *next = nodes[gone[i]].next[way];

			if (next && !--next->ways_in)
				gone[gone_count++] = (size_t)(next - nodes);
		}
	}
	free(gone);
	free(nodes);
	return gone_count < count;
}
