#include "cli/commands/commands.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/core/text.h"
#include "cli/input/empty.h"
#include "cli/input/flags.h"
#include "cli/report/points.h"
#include "cli/report/table.h"
#include "common/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Deeper calls show their depth in figures, so that a line stays short. */
enum { MOST_INDENTED = 64 };

enum { INSTANT_WIDTH = 14, DECIMALS = 9 };

struct dump {
	const struct trace *trace;
	char **names;                           /* by function, once made visible */
	const struct trace_thread *unannounced; /* the current thread, until its first line */
	bool is_empty;
	uint64_t resolution_ns; /* of the thread's latest event */
};

static void print_field(const char *label, const char *text)
{
	if (!*text)
		return;
	printf("  %-9s", label);
	text_print(stdout, text);
	putchar('\n');
}

static void print_file(const struct trace_file *file)
{
	static const char *const modes[] = { "ring",   "profile", "alloc", "snapshot", "budget",
					     "packed", "coarse",  NULL,    "waits",    "libc" };
	const time_t seconds = (time_t)(file->start_unix_ns / 1000000000);
	struct tm parts;
	char started[64] = "";

	fputs("trace ", stdout);
	text_print(stdout, file->path);
	printf(", %s", show_size(file->size).text);
	for (size_t bit = 0; bit < sizeof modes / sizeof *modes; bit++)
		if (file->flags >> bit & 1 && modes[bit])
			printf(", %s", modes[bit]);
	printf(", %" PRIu64 " events lost\n", file->lost);
	if (seconds && gmtime_r(&seconds, &parts))
		strftime(started, sizeof started, "%Y-%m-%d %H:%M:%S UTC", &parts);
	print_field("started", started);
}

static void print_header(const struct trace *trace)
{
	for (size_t at = 0; at < trace->file_count; at++)
		print_file(&trace->files[at]);
	for (size_t at = 0; at < trace->process_count; at++) {
		const struct trace_process *process = &trace->processes[at];

		printf("process %u, child of %u\n", process->pid, process->parent_pid);
		print_field("command", process->command);
		print_field("host", process->host);
		print_field("options", process->options);
	}
	for (size_t at = 1; at < trace->module_count; at++) {
		const struct trace_module *module = &trace->modules[at];

		fputs("module ", stdout);
		text_print(stdout, module->path);
		printf(", %u function%s%s", module->function_count, plural(module->function_count),
		       module->build_id_size ? ", build id " : "");
		for (size_t byte = 0; byte < module->build_id_size; byte++)
			printf("%02x", module->build_id[byte]);
		putchar('\n');
	}
}

static void start_line(struct dump *dump, uint64_t ns, uint64_t resolution_ns, size_t depth)
{
	const struct trace_thread *thread = dump->unannounced;

	output_check(stdout);
	if (thread) {
		printf("\nthread %u of process %u%s", thread->tid, thread->pid,
		       *thread->name ? ", " : "");
		text_print(stdout, thread->name);
		putchar('\n');
	}
	dump->unannounced = NULL;
	/* So that the points stay in line. */
	const struct shown instant = show_coarse_instant(ns, resolution_ns);
	const int missing = DECIMALS - (int)strlen(strchr(instant.text, '.') + 1);

	printf("%*s%*s  %*s", INSTANT_WIDTH - missing, instant.text, missing, "",
	       2 * (int)(depth < MOST_INDENTED ? depth : MOST_INDENTED), "");
	if (depth > MOST_INDENTED)
		printf("[%zu] ", depth);
}

static const char *name_of(struct dump *dump, uint32_t function)
{
	if (!dump->names[function])
		dump->names[function] = fit_function(dump->trace, function, SIZE_MAX);
	return dump->names[function];
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct dump *dump = context;

	dump->is_empty = false;
	dump->resolution_ns = total_resolution(dump->trace, call->flags);
	start_line(dump, call->start_ns, dump->resolution_ns, depth);
	printf("> %s", name_of(context, call->function));
	if (call->flags & CALL_HAS_ARGUMENT)
		printf("  argument %" PRIu64 " (0x%" PRIx64 ")", call->argument, call->argument);
	if (!call_is_counted(call))
		fputs(call->flags & CALL_RESUMED ? "  (resumed)" : "  (entered earlier)", stdout);
	putchar('\n');
}

static const char *ending_of(const struct trace_call *call)
{
	if (call->flags & CALL_OPEN)
		return "  (still running)";
	if (call->flags & CALL_LEFT)
		return "  (left without an exit)";
	return call->flags & CALL_TAIL ? "  (tail call)" : "";
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct dump *dump = context;

	dump->resolution_ns = total_resolution(dump->trace, call->flags);
	start_line(dump, call->end_ns, dump->resolution_ns, depth);
	printf("< %s  %s%s\n", name_of(context, call->function),
	       show_coarse_duration(call->duration_ns, dump->resolution_ns).text, ending_of(call));
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct dump *dump = context;

	/* Waits and pauses are shown even where no call is selected. */
	dump->is_empty &= point_is_wait(point) || point->kind == POINT_PAUSE ||
			  point->kind == POINT_LATE || point->kind == POINT_UNPLACED;
	start_line(dump, point->ns, point->ns == point->clock_ns ? 0 : dump->resolution_ns, depth);
	fputs("* ", stdout);
	point_print(dump->trace, point);
	putchar('\n');
}

static int run(struct args *args)
{
	struct input input = { 0 };
	const char *value;

	for (int id; (id = args_next(args, &value));)
		input_take_flag(&input, id, value);

	const struct trace *trace = input_open(&input);
	struct dump dump = { .trace = trace,
			     .names = (char **)allocate(trace->function_count, sizeof *dump.names),
			     .is_empty = true };
	const struct trace_visitor visitor = {
		.context = &dump, .enter = on_enter, .leave = on_leave, .point = on_point
	};

	progress_yield_to_output();
	print_header(trace);
	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		dump.unannounced = &trace->threads[thread];
		input_walk(&input, thread, &visitor);
	}
	if (trace->is_profile)
		remark("%s has no events; see 'luge report --tree'", profile_kind(trace));
	else if (dump.is_empty)
		explain_empty(&input);
	for (size_t function = 0; function < trace->function_count; function++)
		free(dump.names[function]);
	free((void *)dump.names);
	input_close(&input);
	return EXIT_DONE;
}

const struct command dump_command = {
	.name = "dump",
	.usage = "[OPTIONS] [FILE...]",
	.summary = "Print a trace's header, then event by event",
	.details = "One thread after another, indented by depth, with the seconds since the start.",
	.flags = { EVENT_INPUT_FLAGS },
	.run = run,
};
