#include "cli/view/allocations.h"

#include "cli/core/memory.h"
#include "cli/export/labels.h"

#include <stdlib.h>

static void encode_path(uint32_t parent, uint32_t label, uint64_t calls, const struct heap_use *use,
			struct buffer *out)
{
	put_varint(out, parent);
	put_varint(out, label);
	put_varint(out, calls);
	put_varint(out, use->count);
	if (!use->count)
		return;
	put_varint(out, use->bytes);
	put_varint(out, use->at_peak_bytes);
	put_varint(out, use->live_bytes);
	put_varint(out, use->live_count);
}

void encode_heap(const struct trace *trace, const struct heap *heap, struct buffer *out)
{
	const struct tree *tree = &heap->tree;
	/* First whether a node is wanted, then its number. 1 is for what was allocated outside. */
	uint32_t *numbers = allocate(tree->count, sizeof *numbers);
	uint32_t count = 1;

	for (size_t node = tree->count - 1; node; node--)
		if (numbers[node] || tree->heap[node].count)
			numbers[node] = numbers[tree->nodes[node].parent] = 1;
	numbers[0] = 0;
	for (size_t node = 1; node < tree->count; node++)
		numbers[node] = numbers[node] ? ++count : 0;
	put_varint(out, count);
	encode_path(0, outside_label(trace), 0, &tree->heap[0], out);
	for (size_t at = 1; at < tree->count; at++) {
		const struct tree_node *node = &tree->nodes[at];

		if (numbers[at])
			encode_path(numbers[node->parent], node->function, node->calls,
				    &tree->heap[at], out);
	}
	for (uint32_t function = 0; function <= trace->function_count; function++) {
		if (!heap->function_peaks[function])
			continue;
		put_varint(out, heap->function_peaks[function]);
		put_varint(out, function < trace->function_count ? function : outside_label(trace));
	}
	put_varint(out, 0);
	free(numbers);
}
