#include "cli/input/heap.h"

#include "cli/core/message.h"

struct heap *input_heap(struct input *input)
{
	struct heap *heap = input_check(input, heap_build(input->walker, NULL, &input->error));

	if (!heap->total.count)
		remark(selection_narrows(&input->selection)
			       ? "no allocation was recorded in the selected part of the trace"
			       : "no allocation was recorded");
	if (heap->total.live_count && heap->may_lack_frees)
		remark("some history was overwritten or lost, so blocks that count as live may "
		       "have been freed there");
	return heap;
}
