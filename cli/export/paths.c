#include "cli/export/paths.h"

#include "cli/core/memory.h"
#include "cli/input/heap.h"

#include <stdlib.h>
#include <string.h>

const struct weight_kind weight_kinds[WEIGHT_COUNT] = {
	[WEIGHT_TIME] = { "Time", "wall", "nanoseconds" },
	[WEIGHT_CPU] = { "CPU time", "cpu", "nanoseconds" },
	[WEIGHT_ALLOCATED_BYTES] = { "Bytes allocated", "alloc_space", "bytes" },
	[WEIGHT_ALLOCATIONS] = { "Allocations", "alloc_objects", "count" },
	[WEIGHT_PEAK_BYTES] = { "Bytes held at the peak", "peak_space", "bytes" },
	[WEIGHT_LIVE_BYTES] = { "Bytes never freed", "inuse_space", "bytes" },
	[WEIGHT_LIVE_COUNT] = { "Allocations never freed", "inuse_objects", "count" },
};

/* No format has a place for the weight of the root, so a new child of it takes that over. */
static struct tree copy_with_outside(const struct tree *tree, uint32_t label)
{
	const size_t last = tree->count;
	struct tree copy = { .nodes = allocate(last + 1, sizeof *copy.nodes),
			     .heap = allocate(last + 1, sizeof *copy.heap),
			     .count = last + 1,
			     .has_coarse = tree->has_coarse,
			     .is_folded = tree->is_folded };

	memcpy(copy.nodes, tree->nodes, last * sizeof *copy.nodes);
	memcpy(copy.heap + 1, tree->heap + 1, (last - 1) * sizeof *copy.heap);
	copy.heap[last] = tree->heap[0];
	copy.nodes[last] = (struct tree_node){ .function = label,
					       .next_sibling = tree->nodes[0].first_child,
					       .depth = 1 };
	copy.nodes[0].first_child = (uint32_t)last;
	return copy;
}

struct paths paths_build(struct input *input, bool with_heap)
{
	struct paths paths = { .trace = input->trace };

	if (with_heap) {
		struct heap *heap = input_heap(input);

		paths.tree = copy_with_outside(&heap->tree, outside_label(input->trace));
		heap_free(heap);
	} else {
		paths.source =
			input_check(input, tree_build(input->walker, ALL_THREADS, &input->error));
		paths.tree = *paths.source;
		input->has_shown_coarse |= paths.tree.has_coarse;
	}
	return paths;
}

void paths_free(struct paths *paths)
{
	if (paths->source) {
		tree_free(paths->source);
	} else {
		free(paths->tree.nodes);
		free(paths->tree.heap);
	}
}

uint64_t path_weight(const struct paths *paths, uint32_t node, enum weight weight)
{
	const struct tree *tree = &paths->tree;

	switch (weight) {
	case WEIGHT_CPU:
		return tree->nodes[node].self_ns - waits_ns(tree->nodes[node].waits);
	case WEIGHT_ALLOCATED_BYTES:
		return tree->heap[node].bytes;
	case WEIGHT_ALLOCATIONS:
		return tree->heap[node].count;
	case WEIGHT_PEAK_BYTES:
		return tree->heap[node].at_peak_bytes;
	case WEIGHT_LIVE_BYTES:
		return tree->heap[node].live_bytes;
	case WEIGHT_LIVE_COUNT:
		return tree->heap[node].live_count;
	default:
		return tree->nodes[node].self_ns;
	}
}

size_t path_labels(const struct paths *paths, uint32_t node, uint32_t labels[TREE_MAX_DEPTH])
{
	const struct tree_node *nodes = paths->tree.nodes;
	const size_t length =
		nodes[node].depth < TREE_MAX_DEPTH ? nodes[node].depth : TREE_MAX_DEPTH;

	for (size_t at = length; at--; node = nodes[node].parent)
		labels[at] = nodes[node].function;
	return length;
}

const char *paths_caveat(const struct paths *paths)
{
	if (!paths->tree.is_folded)
		return NULL;
	return "some call paths were too deep or too many to keep apart: their calls are counted, "
	       "but not under their true callers";
}
