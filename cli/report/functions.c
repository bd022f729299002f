#include "cli/report/report.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/report/ranking.h"
#include "cli/report/request.h"
#include "cli/report/waiting.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const function_sorts[] = { "self", "total", "calls", "p50", "p99",
				       "max",  "cpu",   "name",  NULL };

struct named {
	const char *name;
	size_t item;
};

static int compare_names(const void *left, const void *right)
{
	const struct named *a = left;
	const struct named *b = right;
	const int order = strcmp(a->name, b->name);

	return order ? order : order_of(a->item, b->item);
}

static void rank_by_name(const struct report *report, struct ranking *ranks)
{
	const size_t count = report->stats->function_count;
	struct named *names = allocate(count, sizeof *names);

	for (size_t at = 0; at < count; at++)
		names[at] = (struct named){
			function_name(report->trace, report->stats->functions[at].function), at
		};
	qsort(names, count, sizeof *names, compare_names);
	for (size_t at = 0; at < count; at++)
		ranks[at].item = names[at].item;
	free(names);
}

static struct ranking *rank_functions(const struct report *report)
{
	const size_t column = report->sort ? place_in(function_sorts, report->sort) : 0;
	struct ranking *ranks = allocate(report->stats->function_count, sizeof *ranks);

	if (!function_sorts[column + 1]) {
		rank_by_name(report, ranks);
		return ranks;
	}
	for (size_t at = 0; at < report->stats->function_count; at++) {
		const struct function_stats *stats = &report->stats->functions[at];
		const uint64_t figures[] = { stats->self_ns,
					     stats->total_ns,
					     stats->calls,
					     stats->p50_ns,
					     stats->p99_ns,
					     stats->max_ns,
					     stats->self_ns - waits_ns(stats->waits) };

		ranks[at] = (struct ranking){ figures[column], at };
	}
	rank(ranks, report->stats->function_count);
	return ranks;
}

static void print_json_time(const char *name, uint64_t ns, bool is_known)
{
	if (is_known)
		printf(", \"%s\": %" PRIu64, name, ns);
	else
		printf(", \"%s\": null", name);
}

static void print_json_function(const struct report *report, const struct function_stats *stats)
{
	const struct source_line source = function_source(report->trace, stats->function);
	const bool has_extremes = !report->trace->has_llvm_profile;

	json_open_function(report->trace, stats->function);
	json_print_coarse(stats->coarseness & CALL_COARSE);
	printf(", \"calls\": %" PRIu64 ", \"unfinished\": %" PRIu64 ", \"self_ns\": %" PRIu64
	       ", \"total_ns\": %" PRIu64,
	       stats->calls, stats->unfinished, stats->self_ns, stats->total_ns);
	json_print_waits(stats->self_ns, stats->waits);
	print_json_time("min_ns", stats->min_ns, has_extremes);
	print_json_time("p50_ns", stats->p50_ns, report->stats->has_percentiles);
	print_json_time("p99_ns", stats->p99_ns, report->stats->has_percentiles);
	print_json_time("max_ns", stats->max_ns, has_extremes);
	if (source.file) {
		fputs(", \"file\": ", stdout);
		json_print_text(stdout, source.file);
		printf(", \"line\": %u", source.line);
	}
	putchar('}');
}

static void print_table(const struct report *report, const struct ranking *ranks, size_t shown)
{
	const bool is_by_cpu = report_is_by_cpu(report);
	const bool shows_waits = is_by_cpu || waits_matter(report->stats->totals.waits,
							   report->stats->totals.traced_ns);
	const struct column columns[] = {
		{ "Self", 0 },   { "%", 1 },   { "Total", 0 }, { "Calls", 0 },
		{ "Median", 4 }, { "p99", 5 }, { "Max", 2 },   { "Running", is_by_cpu ? 0 : 3 },
		WAIT_COLUMNS,    { 0 },
	};
	static const struct shown unknown = { "-" };
	struct table table = { .columns = columns, .name_title = "Function" };
	const uint64_t whole = report->stats->totals.traced_ns -
			       (is_by_cpu ? waits_ns(report->stats->totals.waits) : 0);
	bool any_short = false;
	size_t throttled = 0;
	uint64_t unfinished = 0;

	for (size_t at = 0; at < shown; at++) {
		const struct function_stats *stats = &report->stats->functions[ranks[at].item];
		const bool has_percentiles = report->stats->has_percentiles && stats->calls;
		const uint64_t resolution = total_resolution(report->trace, stats->coarseness);
		const uint64_t of_self = self_resolution(report->trace, stats->coarseness);
		const uint64_t weight = stats->self_ns - (is_by_cpu ? waits_ns(stats->waits) : 0);
		struct row *row = table_add_function(&table, report->trace, stats->function);

		row->cells[0] = show_coarse_duration(stats->self_ns, of_self);
		row->cells[1] = show_share(weight, whole);
		row->cells[2] = show_coarse_duration(stats->total_ns, resolution);
		row->cells[3] = show_count(stats->calls);
		row->cells[4] =
			has_percentiles ? show_coarse_duration(stats->p50_ns, resolution) : unknown;
		row->cells[5] =
			has_percentiles ? show_coarse_duration(stats->p99_ns, resolution) : unknown;
		row->cells[6] = report->trace->has_llvm_profile
					? unknown
					: show_coarse_duration(stats->max_ns, resolution);
		if (shows_waits) {
			row->cells[7] = show_coarse_duration(
				stats->self_ns - waits_ns(stats->waits), of_self);
			fill_waits(&row->cells[8], stats->waits, of_self);
		}
		row->style = weight >= whole / 10 ? STYLE_RED : STYLE_PLAIN;
		row->place = function_place(report->trace, stats->function);
		if (!row->mark && stats_too_short(report->trace, report->stats, stats)) {
			row->mark = " ~";
			any_short = true;
		}
	}
	table_print(&table);
	note_limit(shown, report->stats->function_count, "function");
	for (size_t at = 0; at < report->stats->function_count; at++) {
		throttled +=
			report->trace->functions[report->stats->functions[at].function].throttled;
		unfinished += report->stats->functions[at].unfinished;
	}
	if (report->stats->has_coarse)
		note_coarse(report->trace->resolution_ns);
	if (any_short)
		print_note("~ so short that most of its time is the tracer's, about %s an event",
			   show_duration(report->trace->files->event_cost_ps / 1000).text);
	if (throttled)
		print_note("%s (%zu function%s)", THROTTLED_NOTE, throttled, plural(throttled));
	if (unfinished)
		print_note("%s call%s had no exit: unwound, or still running at the end",
			   show_count(unfinished).text, plural(unfinished));
}

void report_functions(struct report *report)
{
	struct ranking *ranks = rank_functions(report);
	const size_t shown = least(report->limit, report->stats->function_count);

	if (report->is_json) {
		fputs(",\n\"functions\": [", stdout);
		for (size_t at = 0; at < shown; at++) {
			fputs(at ? ",\n  " : "\n  ", stdout);
			print_json_function(report, &report->stats->functions[ranks[at].item]);
		}
		putchar(']');
	} else {
		print_table(report, ranks, shown);
	}
	free(ranks);
}
