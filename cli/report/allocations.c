#include "cli/core/memory.h"
#include "cli/input/heap.h"
#include "cli/report/ranking.h"
#include "cli/report/report.h"
#include "cli/report/request.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *const allocation_sorts[] = { "bytes", "count", "peak", "live", NULL };

static const char OUTSIDE[] = "[outside traced calls]";

static void print_json(const struct trace *trace, const struct heap *heap,
		       const struct heap_use *uses, const struct ranking *ranks, size_t shown)
{
	printf(",\n\"heap\": {\"peak_bytes\": %" PRIu64, heap->peak_bytes);
	json_print_heap_use(&heap->total);
	fputs("},\n\"allocations\": [", stdout);
	for (size_t at = 0; at < shown; at++) {
		const size_t function = ranks[at].item;

		fputs(at ? ",\n  " : "\n  ", stdout);
		if (function == trace->function_count)
			printf("{\"name\": \"%s\", \"module\": \"\", \"throttled\": false",
			       OUTSIDE);
		else
			json_open_function(trace, (uint32_t)function);
		json_print_heap_use(&uses[function]);
		printf(", \"peak_bytes\": %" PRIu64 "}", heap->function_peaks[function]);
	}
	putchar(']');
}

static void print_table(const struct trace *trace, const struct heap *heap,
			const struct heap_use *uses, const struct ranking *ranks, size_t shown)
{
	static const struct column columns[] = { { "Bytes", 0 }, { "%", 2 },    { "Count", 0 },
						 { "Peak", 0 },  { "Live", 0 }, { "Blocks", 1 },
						 { 0 } };
	struct table table = { .columns = columns, .name_title = "Function" };

	for (size_t at = 0; at < shown; at++) {
		const uint32_t function = (uint32_t)ranks[at].item;
		const bool is_outside = function == trace->function_count;
		struct row *row = is_outside ? table_add(&table, OUTSIDE)
					     : table_add_function(&table, trace, function);

		row->cells[0] = show_size(uses[function].bytes);
		row->cells[1] = show_share(uses[function].bytes, heap->total.bytes);
		row->cells[2] = show_count(uses[function].count);
		row->cells[3] = show_size(heap->function_peaks[function]);
		row->cells[4] = show_size(uses[function].live_bytes);
		row->cells[5] = show_count(uses[function].live_count);
		row->place = is_outside ? NULL : function_place(trace, function);
	}
	table_print(&table);
}

static void print_functions(const struct report *report, const struct heap *heap)
{
	const struct trace *trace = report->trace;
	const size_t column = report->sort ? place_in(allocation_sorts, report->sort) : 0;
	struct heap_use *uses = allocate(trace->function_count + 1, sizeof *uses);
	struct ranking *ranks = allocate(trace->function_count + 1, sizeof *ranks);
	size_t count = 0;

	for (size_t node = 0; node < heap->tree.count; node++)
		heap_use_add(&uses[node ? heap->tree.nodes[node].function : trace->function_count],
			     &heap->tree.heap[node]);
	for (size_t function = 0; function <= trace->function_count; function++) {
		const uint64_t figures[] = { uses[function].bytes, uses[function].count,
					     heap->function_peaks[function],
					     uses[function].live_bytes };

		if (uses[function].count)
			ranks[count++] = (struct ranking){ figures[column], function };
	}
	rank(ranks, count);

	const size_t shown = least(count, report->limit);

	if (report->is_json) {
		print_json(trace, heap, uses, ranks, shown);
	} else {
		print_table(trace, heap, uses, ranks, shown);
		note_limit(shown, count, "function");
	}
	free(uses);
	free(ranks);
}

void report_allocations(const struct report *report, bool as_tree)
{
	struct heap *heap = input_heap(report->input);

	progress_clear();
	if (!report->is_json)
		printf("%s allocation%s of %s; %s at the peak; %s in %s block%s live at exit\n\n",
		       show_count(heap->total.count).text, plural(heap->total.count),
		       show_size(heap->total.bytes).text, show_size(heap->peak_bytes).text,
		       show_size(heap->total.live_bytes).text,
		       show_count(heap->total.live_count).text, plural(heap->total.live_count));
	if (report->is_json || !as_tree)
		print_functions(report, heap);
	if (as_tree)
		report_tree(report, &heap->tree);
	heap_free(heap);
}
