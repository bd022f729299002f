#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/core/text.h"
#include "cli/input/empty.h"
#include "cli/input/flags.h"
#include "cli/input/uncalled.h"
#include "cli/report/branches.h"
#include "cli/report/points.h"
#include "cli/report/report.h"
#include "cli/report/request.h"
#include "common/segments.h"
#include "reader/queries/slow_calls.h"

#include <inttypes.h>

enum { JSON = 1, LIMIT };
enum { CALLS = 5, TREE_ROWS = 20, MARKS_SHOWN = 10, THROTTLED_SHOWN = 4, NAME_WIDTH = 60 };

static const struct flag flags[] = {
	{ .id = LIMIT,
	  .name = "limit",
	  .letter = 'n',
	  .value = "N",
	  .help = "this many calls; default 5, 0 for all" },
	{ .id = JSON, .name = "json", .help = "for programs: whole trees, times in nanoseconds" },
	{ 0 },
};

static size_t frames_of(const struct other_thread *other)
{
	return other->depth < OTHER_THREAD_FRAMES ? other->depth : OTHER_THREAD_FRAMES;
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void print_json_listing(const struct listed_call *listed)
{
	static const char *const histories[] = { [HISTORY_NONE] = "none",
						 [HISTORY_PARTIAL] = "partial",
						 [HISTORY_WHOLE] = "whole" };

	printf(", \"when\": {\"history\": \"%s\", \"running\": %s, \"unwound\": %s, \"suspended\": "
	       "%s}",
	       histories[listed->history], truth(listed->flags & LUGE_SLOW_RUNNING),
	       truth(listed->flags & LUGE_SLOW_UNWOUND),
	       truth(listed->flags & LUGE_SLOW_SUSPENDED));
}

static void print_json_surroundings(const struct trace *trace, const struct slow_call *slow)
{
	printf(", \"pid\": %u, \"unfinished\": %s, \"paused_ns\": %" PRIu64, slow->pid,
	       truth(slow->call.flags & (CALL_LEFT | CALL_OPEN)), slow->paused_ns);
	if (slow->late_ns)
		printf(", \"late_ns\": %" PRIu64, slow->late_ns);
	if (slow->listed)
		print_json_listing(slow->listed);
	if (slow->call.flags & CALL_HAS_ARGUMENT)
		printf(", \"argument\": %" PRIu64, slow->call.argument);
	fputs(", \"marks\": [", stdout);
	for (size_t at = 0; at < slow->mark_count; at++) {
		const struct trace_point *mark = &slow->marks[at];

		printf("%s{\"kind\": \"%s\", \"time_ns\": %" PRIu64 ", \"text\": ", at ? ", " : "",
		       point_kind_name(mark->kind), mark->ns);
		json_print_bytes(stdout, mark->bytes, mark->size);
		putchar('}');
	}
	fputs("], \"other_threads\": [", stdout);
	for (size_t at = 0; at < slow->other_count; at++) {
		const struct other_thread *other = &slow->others[at];

		printf("%s{\"tid\": %u, \"duration_ns\": %" PRIu64 ", \"stack\": [", at ? ", " : "",
		       trace->threads[other->thread].tid, other->ns);
		for (size_t frame = 0; frame < frames_of(other); frame++) {
			fputs(frame ? ", " : "", stdout);
			json_print_text(stdout, function_name(trace, other->functions[frame]));
		}
		fputs("]}", stdout);
	}
	fputs("], \"throttled_meanwhile\": [", stdout);
	for (size_t at = 0; at < slow->throttled_count; at++) {
		fputs(at ? ", " : "", stdout);
		json_print_text(stdout, function_name(trace, slow->throttled[at]));
	}
	putchar(']');
}

struct subject {
	const struct trace *trace;
	const struct slow_call *slow;
};

static void print_json_fields(const void *context, uint32_t node)
{
	const struct subject *subject = context;
	const struct slow_call *slow = subject->slow;
	const struct tree_node *own = &slow->tree.nodes[node];

	printf(", \"tid\": %u, \"start_ns\": %" PRIu64 ", \"duration_ns\": %" PRIu64
	       ", \"self_ns\": %" PRIu64 ", \"calls\": %" PRIu64,
	       slow->tid, slow->first_starts[node],
	       node == 1 ? slow->call.duration_ns : own->total_ns, own->self_ns, own->calls);
	if (node == 1)
		print_json_surroundings(subject->trace, slow);
}

static void print_thread(const struct trace_thread *thread)
{
	printf("thread %u", thread->tid);
	if (*thread->name) {
		fputs(" (", stdout);
		text_print(stdout, thread->name);
		putchar(')');
	}
}

/* Of the call's own start and end. */
static uint64_t resolution_of(const struct trace *trace, const struct slow_call *slow)
{
	return total_resolution(trace, slow->call.flags);
}

static void print_surroundings(const struct trace *trace, const struct slow_call *slow)
{
	for (size_t at = 0; at < slow->mark_count && at < MARKS_SHOWN; at++) {
		printf("  after %s: ",
		       show_coarse_duration(slow->marks[at].ns - slow->call.start_ns,
					    resolution_of(trace, slow))
			       .text);
		point_print(&slow->marks[at]);
		putchar('\n');
	}
	if (slow->marks_seen > MARKS_SHOWN)
		print_note("  and %s more", show_count(slow->marks_seen - MARKS_SHOWN).text);
	for (size_t at = 0; at < slow->other_count; at++) {
		const struct other_thread *other = &slow->others[at];

		fputs("  meanwhile ", stdout);
		print_thread(&trace->threads[other->thread]);
		printf(" spent %s in ",
		       show_coarse_duration(other->ns,
					    slow->tree.has_coarse ? trace->resolution_ns : 0)
			       .text);
		for (size_t frame = 0; frame < frames_of(other); frame++) {
			fputs(frame ? " <- " : "", stdout);
			print_function(trace, other->functions[frame], NAME_WIDTH / 2);
		}
		puts(other->depth > OTHER_THREAD_FRAMES ? " <- ..." : "");
	}
}

static void print_history(const struct slow_call *slow)
{
	const struct listed_call *listed = slow->listed;
	const uint32_t how = slow->call.flags;

	if (slow->paused_ns)
		print_note("without the %s that the runtime paused it for",
			   show_duration(slow->paused_ns).text);
	if (slow->late_ns)
		print_note("ticks came late by %s in all: that time may have gone to the wrong "
			   "callees",
			   show_duration(slow->late_ns).text);
	if (how & CALL_NO_ENTRY)
		print_note(how & CALL_TRUE_START
				   ? "its early history was overwritten, and counts as self time"
				   : "it began before the events do, so it took longer than this");
	if (!listed)
		return;
	if (listed->flags & LUGE_SLOW_RUNNING && how & CALL_OPEN)
		print_note("it was still running when last seen");
	if (listed->flags & LUGE_SLOW_SUSPENDED)
		print_note("%s history went to a 'luge record -p', and counts as self time here",
			   listed->history == HISTORY_NONE ? "its" : "some of its");
	else if (listed->history == HISTORY_NONE)
		print_note("its history was not kept");
	else if (listed->history == HISTORY_PARTIAL)
		print_note("some of its history was not kept, and counts as self time");
}

static void print_throttled(const struct trace *trace, const struct slow_call *slow)
{
	if (!slow->throttled_count || (slow->listed && slow->listed->history == HISTORY_NONE))
		return;
	printf("%sthe cause may be hidden in self time: the budget had throttled ",
	       terminal_style(STYLE_DIM));
	for (size_t at = 0; at < slow->throttled_count && at < THROTTLED_SHOWN; at++) {
		fputs(at ? ", " : "", stdout);
		print_function(trace, slow->throttled[at], NAME_WIDTH / 2);
	}
	printf("%s%s\n", slow->throttled_count > THROTTLED_SHOWN ? " and others" : "",
	       terminal_style(STYLE_PLAIN));
}

/* Returns whether a row is marked as throttled. */
static bool print_call(const struct trace *trace, const struct slow_call *slow, size_t number)
{
	const struct trace_call *call = &slow->call;
	struct table table = { .columns = time_columns, .name_title = "Function" };
	const struct branches branches = {
		.trace = trace, .tree = &slow->tree, .limit = TREE_ROWS, .fill = fill_times
	};
	const size_t paths = branches_draw(&branches, &table);
	bool is_marked = false;

	for (size_t at = 0; at < table.count; at++)
		is_marked |= table.rows[at].mark != NULL;
	printf("\n%s#%zu  %s%s  at %s s in ", terminal_style(STYLE_BOLD), number,
	       show_coarse_duration(call->duration_ns, resolution_of(trace, slow)).text,
	       terminal_style(STYLE_PLAIN),
	       show_coarse_instant(call->start_ns, resolution_of(trace, slow)).text);
	if (slow->thread == NO_THREAD)
		printf("thread %u", slow->tid);
	else
		print_thread(&trace->threads[slow->thread]);
	if (call->flags & CALL_HAS_ARGUMENT)
		printf(", argument %" PRIu64 " (0x%" PRIx64 ")", call->argument, call->argument);
	puts(call->flags & (CALL_LEFT | CALL_OPEN) ? ", unfinished" : "");
	table_print(&table);
	if (paths > TREE_ROWS)
		print_note("%s more paths; --json has all", show_count(paths - TREE_ROWS).text);
	print_history(slow);
	print_throttled(trace, slow);
	print_surroundings(trace, slow);
	return is_marked;
}

static void print_calls(const struct trace *trace, const struct slow_calls *slow, const char *glob)
{
	bool is_marked = false;
	bool has_coarse = false;
	bool lacks_switches = false;

	if (!slow->count)
		return;
	printf("The slowest %zu of %s call%s of ", slow->count, show_count(slow->seen).text,
	       plural(slow->seen));
	print_name(glob, NAME_WIDTH);
	putchar('\n');
	for (size_t at = 0; at < slow->count; at++) {
		is_marked |= print_call(trace, &slow->calls[at], at + 1);
		has_coarse |= slow->calls[at].tree.has_coarse;
		lacks_switches |= trace->files[slow->calls[at].file].lacks_switches;
	}
	if (is_marked || has_coarse || lacks_switches)
		putchar('\n');
	if (has_coarse)
		note_coarse(trace->resolution_ns);
	if (is_marked)
		print_note(THROTTLED_NOTE);
	if (lacks_switches)
		print_note(
			"the budget's oldest decisions were not kept: it may have throttled more");
}

static void print_json(const struct trace *trace, const struct slow_calls *slow)
{
	fputs("{\"calls\": [", stdout);
	for (size_t at = 0; at < slow->count; at++) {
		fputs(at ? "," : "", stdout);
		branch_print_json(trace, &slow->calls[at].tree, 1, print_json_fields,
				  &(struct subject){ trace, &slow->calls[at] });
	}
	puts("]}");
}

static int run(struct args *args)
{
	struct input input = { 0 };
	const char *glob = NULL;
	const char *value;
	size_t limit = CALLS;
	bool is_json = false;

	for (int id; (id = args_next(args, &value));) {
		if (id == ARG_OPERAND && !glob)
			glob = value;
		else if (id == LIMIT)
			limit = request_limit(value);
		else if (!input_take_flag(&input, id, value))
			is_json = true;
	}
	if (!glob)
		fail_usage("name a function: luge slowest FUNC [FILE]");

	const struct trace *trace = input_open(&input);

	input_require_events(&input, "luge slowest");
	request_function(&input, glob);

	struct slow_calls *slow =
		input_check(&input, slow_calls_find(input.walker, glob, limit, &input.error));

	progress_clear();
	if (!trace->thread_count && !slow->count)
		explain_empty(&input);
	else if (!slow->count)
		explain_uncalled(&input, glob);
	if (is_json)
		print_json(trace, slow);
	else
		print_calls(trace, slow, glob);
	slow_calls_free(slow);
	input_close(&input);
	return EXIT_DONE;
}

const struct command slowest_command = {
	.name = "slowest",
	.usage = "[OPTIONS] FUNC [FILE...]",
	.summary = "Show the slowest calls of a function, each with what it called",
	.details = "FUNC is a glob on demangled names. Repeated callees are folded into one row.",
	.flags = { flags, input_flags },
	.run = run,
};
