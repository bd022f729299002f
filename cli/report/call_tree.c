#include "cli/core/memory.h"
#include "cli/report/branches.h"
#include "cli/report/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void json_print_heap_use(const struct heap_use *use)
{
	printf(", \"count\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"at_peak_bytes\": %" PRIu64
	       ", \"live_count\": %" PRIu64 ", \"live_bytes\": %" PRIu64,
	       use->count, use->bytes, use->at_peak_bytes, use->live_count, use->live_bytes);
}

static void print_fields(const void *context, uint32_t node)
{
	const struct tree *tree = context;
	const struct tree_node *own = &tree->nodes[node];

	printf(", \"calls\": %" PRIu64 ", \"self_ns\": %" PRIu64 ", \"total_ns\": %" PRIu64,
	       own->calls, own->self_ns, own->total_ns);
	if (tree->heap)
		json_print_heap_use(&tree->heap[node]);
}

static void fill_heap(const struct branches *branches, uint32_t node, struct row *row)
{
	const struct heap_use *use = &((const struct heap_use *)branches->context)[node];

	row->cells[0] = show_size(use->bytes);
	row->cells[1] = show_count(use->count);
	row->cells[2] = show_size(use->at_peak_bytes);
	row->cells[3] = show_size(use->live_bytes);
}

static void draw(const struct branches *branches, const struct column *columns)
{
	struct table table = { .columns = columns, .name_title = "Function" };
	const size_t all = branches_draw(branches, &table);
	const size_t shown = table.count;
	bool any_throttled = false;

	for (size_t at = 0; at < shown; at++)
		any_throttled |= table.rows[at].mark != NULL;
	table_print(&table);
	note_limit(shown, all, "path");
	if (any_throttled)
		print_note(THROTTLED_NOTE);
	if (branches->tree->is_folded)
		print_note("the tree was too deep or too large to keep whole, so some paths are "
			   "merged");
}

static void draw_heap(struct branches *branches)
{
	static const struct column columns[] = {
		{ "Bytes", 0 }, { "Count", 0 }, { "At peak", 1 }, { "Live", 0 }, { 0 }
	};
	const struct tree *tree = branches->tree;
	struct heap_use *sums = allocate(tree->count, sizeof *sums);
	uint64_t *weights = allocate(tree->count, sizeof *weights);

	for (size_t node = tree->count - 1; node; node--) {
		heap_use_add(&sums[node], &tree->heap[node]);
		heap_use_add(&sums[tree->nodes[node].parent], &sums[node]);
		weights[node] = sums[node].bytes + (sums[node].count != 0);
	}
	branches->weights = weights;
	branches->hides_zero = true;
	branches->fill = fill_heap;
	branches->context = sums;
	draw(branches, columns);
	free(sums);
	free(weights);
}

/* By node: the running time of its whole branch. */
static uint64_t *weigh_by_cpu(const struct tree *tree)
{
	uint64_t *weights = allocate(tree->count, sizeof *weights);

	for (size_t node = tree->count - 1; node; node--) {
		weights[node] += tree->nodes[node].self_ns - waits_ns(tree->nodes[node].waits);
		weights[tree->nodes[node].parent] += weights[node];
	}
	return weights;
}

void report_tree(const struct report *report, const struct tree *tree)
{
	struct branches branches = {
		.trace = report->trace, .tree = tree, .limit = report->limit, .fill = fill_times
	};

	if (report->is_json) {
		fputs(",\n\"tree\": [", stdout);
		for (uint32_t node = tree->nodes->first_child; node;
		     node = tree->nodes[node].next_sibling) {
			branch_print_json(report->trace, tree, node, print_fields, tree);
			fputs(tree->nodes[node].next_sibling ? "," : "", stdout);
		}
		putchar(']');
	} else if (tree->heap) {
		draw_heap(&branches);
	} else {
		uint64_t *weights = report_is_by_cpu(report) ? weigh_by_cpu(tree) : NULL;

		branches.weights = weights;
		draw(&branches, time_columns);
		free(weights);
		if (tree->has_coarse)
			note_coarse(report->trace->resolution_ns);
	}
}
