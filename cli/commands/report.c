#include "cli/report/report.h"
#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/input/empty.h"
#include "cli/input/flags.h"
#include "cli/report/request.h"

#include <stdio.h>

enum { JSON = 1, TREE, ALLOC, SORT, LIMIT, CALLERS, CALLEES };
enum { ROWS = 30, TREE_ROWS = 60, TREE_ROWS_IN_FILE = 50000 };

static const struct flag flags[] = {
	{ .id = TREE, .name = "tree", .help = "the call tree in place of the functions" },
	{ .id = ALLOC, .name = "alloc", .help = "allocations in place of times" },
	{ .id = CALLERS, .name = "callers", .value = "FUNC", .help = "who calls FUNC" },
	{ .id = CALLEES, .name = "callees", .value = "FUNC", .help = "whom FUNC calls" },
	{ .id = SORT,
	  .name = "sort",
	  .letter = 's',
	  .value = "COLUMN",
	  .help = "self, cpu, total, calls, p50, p99, max or name" },
	{ .id = LIMIT,
	  .name = "limit",
	  .letter = 'n',
	  .value = "N",
	  .help = "this many rows; 0 for all" },
	{ .id = JSON, .name = "json", .help = "for programs: whole names, times in nanoseconds" },
	{ 0 },
};

struct request {
	struct input input;
	bool tree;
	bool alloc;
	const char *callers;
	const char *callees;
};

static void read_request(struct args *args, struct request *request, struct report *report)
{
	const char *value;

	for (int id; (id = args_next(args, &value));) {
		if (input_take_flag(&request->input, id, value))
			continue;
		report->is_json |= id == JSON;
		request->tree |= id == TREE;
		request->alloc |= id == ALLOC;
		report->sort = id == SORT ? value : report->sort;
		report->limit = id == LIMIT ? request_limit(value) : report->limit;
		request->callers = id == CALLERS ? value : request->callers;
		request->callees = id == CALLEES ? value : request->callees;
	}
	if (report->sort)
		request_choice("sort", report->sort,
			       request->alloc ? allocation_sorts : function_sorts);
	if ((request->callers || request->callees) && (request->tree || request->alloc))
		fail_usage("--callers and --callees go with neither --tree nor --alloc");
	if (!report->limit && (report->is_json || !terminal_width()))
		report->limit = request->tree && !report->is_json ? TREE_ROWS_IN_FILE : SIZE_MAX;
	else if (!report->limit)
		report->limit = request->tree ? TREE_ROWS : ROWS;
}

static void print_body(const struct request *request, struct report *report)
{
	const bool is_plain =
		!request->tree && !request->alloc && !request->callers && !request->callees;
	/* --sort names a column of the other table. */
	struct report unsorted = *report;

	unsorted.sort = NULL;
	if (is_plain || report->is_json)
		report_functions(request->alloc ? &unsorted : report);
	if (request->callers)
		report_relatives(report, request->callers, CALLERS_OF);
	if (request->callers && request->callees && !report->is_json)
		putchar('\n');
	if (request->callees)
		report_relatives(report, request->callees, CALLEES_OF);
	if (request->alloc) {
		report_allocations(report, request->tree);
	} else if (request->tree) {
		struct input *input = report->input;
		struct tree *tree =
			input_check(input, tree_build(input->walker, ALL_THREADS, &input->error));

		report_tree(report, tree);
		tree_free(tree);
	}
}

static int run(struct args *args)
{
	struct request request = { 0 };
	struct input *input = &request.input;
	struct report report = { .input = input };

	read_request(args, &request, &report);
	report.trace = input_open(input);
	if (request.alloc && !report.trace->has_allocations)
		fail("the trace has no allocations; record it with --alloc");
	if (report_is_by_cpu(&report))
		input_expect_waits(input, "--sort cpu");
	if (request.callers)
		request_function(input, request.callers);
	if (request.callees)
		request_function(input, request.callees);
	report.stats = input_check(input, stats_build(input->walker, &input->error));
	if (!report.stats->function_count)
		explain_empty(input);
	if (report.stats->function_count || report.is_json || request.alloc) {
		fputs(report.is_json ? "{" : "", stdout);
		report_heading(&report);
		print_body(&request, &report);
		report_threads(&report);
		fputs(report.is_json ? "}\n" : "", stdout);
	}
	stats_free(report.stats);
	input_close(input);
	return EXIT_DONE;
}

const struct command report_command = {
	.name = "report",
	.usage = "[OPTIONS] [FILE...]",
	.summary = "Show functions by self time, or the call tree",
	.details =
		"FILE is luge.trace unless given; several are merged. FUNC is a glob on demangled "
		"names.\nWith --alloc, the columns to sort by are bytes, count, peak and live.",
	.flags = { flags, input_flags },
	.run = run,
};
