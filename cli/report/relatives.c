#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/input/uncalled.h"
#include "cli/report/ranking.h"
#include "cli/report/report.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_relatives(const struct report *report, const struct relative *relatives,
			    bool are_callers, const struct ranking *ranks, size_t count)
{
	static const struct column columns[] = { { "Total", 0 }, { "Calls", 0 }, { 0 } };
	struct table table = { .columns = columns,
			       .name_title = are_callers ? "Caller" : "Callee" };
	const struct trace *trace = report->trace;
	const size_t shown = least(count, report->limit);

	if (report->is_json)
		printf(",\n\"%s\": [", are_callers ? "callers" : "callees");
	for (size_t at = 0; at < shown; at++) {
		const uint32_t function = (uint32_t)ranks[at].item;
		const bool is_none = function == trace->function_count;
		const struct relative *sums = &relatives[function];

		if (report->is_json) {
			fputs(at ? ",\n  " : "\n  ", stdout);
			if (is_none)
				fputs("{\"name\": null", stdout);
			else
				json_open_function(trace, function);
			json_print_coarse(sums->is_coarse);
			printf(", \"calls\": %" PRIu64 ", \"total_ns\": %" PRIu64 "}", sums->calls,
			       sums->total_ns);
			continue;
		}

		struct row *row = is_none ? table_add(&table, "[no traced caller]")
					  : table_add_function(&table, trace, function);

		row->cells[0] = show_coarse_duration(sums->total_ns,
						     sums->is_coarse ? trace->resolution_ns : 0);
		row->cells[1] = show_count(sums->calls);
		row->place = is_none ? NULL : function_place(trace, function);
	}
	if (report->is_json) {
		putchar(']');
		return;
	}
	table_print(&table);
	note_limit(shown, count, "function");
	if (report->stats->has_coarse)
		note_coarse(trace->resolution_ns);
}

static void explain_none(const struct report *report, const char *glob)
{
	for (size_t at = 0; at < report->stats->function_count; at++) {
		if (!function_matches(report->trace, report->stats->functions[at].function, glob))
			continue;
		remark("'%s' called no traced function%s; inlined and untraced ones count as its "
		       "self time",
		       glob,
		       selection_narrows(&report->input->selection) ? " that is selected" : "");
		return;
	}
	explain_uncalled(report->input, glob);
}

void report_relatives(const struct report *report, const char *glob, enum relation relation)
{
	struct input *input = report->input;
	struct relative *relatives =
		input_check(input, relatives_find(input->walker, glob, relation, &input->error));
	struct ranking *ranks = allocate(report->trace->function_count + 1, sizeof *ranks);
	size_t count = 0;

	for (size_t function = 0; function <= report->trace->function_count; function++)
		if (relatives[function].is_seen)
			ranks[count++] = (struct ranking){ relatives[function].total_ns, function };
	rank(ranks, count);
	if (!count)
		explain_none(report, glob);
	if (count || report->is_json)
		print_relatives(report, relatives, relation == CALLERS_OF, ranks, count);
	free(ranks);
	relatives_free(relatives);
}
