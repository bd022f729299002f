/* Chrome's trace event JSON. Begins and ends stand apart, as their order then settles the nesting
 * of calls that share a time. */
#include "cli/core/text.h"
#include "cli/export/export.h"
#include "cli/export/identities.h"
#include "cli/export/slices.h"
#include "cli/input/values.h"

#include <inttypes.h>

struct chrome {
	FILE *out;
	struct labels labels;
	const struct identity *thread;
	char place[48]; /* the thread's "pid" and "tid" members; empty until its first event */
	bool has_begun;
};

static void write_name(struct chrome *chrome, const char *what, const char *name)
{
	fputs(chrome->has_begun ? ",\n" : "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n",
	      chrome->out);
	chrome->has_begun = true;
	fprintf(chrome->out, "{\"ph\":\"M\",%s,\"name\":\"%s\",\"args\":{\"name\":", chrome->place,
		what);
	json_print_text(chrome->out, name);
	fputs("}}", chrome->out);
}

static void open_event(struct chrome *chrome, char phase, uint64_t ns)
{
	const struct identity *thread = chrome->thread;

	if (!*chrome->place) {
		snprintf(chrome->place, sizeof chrome->place,
			 "\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, thread->pid, thread->tid);
		write_name(chrome, "process_name", thread->process_name);
		write_name(chrome, "thread_name", thread->thread_name);
	}
	fprintf(chrome->out, ",\n{\"ph\":\"%c\",%s,\"ts\":%" PRIu64 ".%03u", phase, chrome->place,
		ns / 1000, (unsigned)(ns % 1000));
}

static void begin_slice(void *context, const struct trace_call *call, size_t depth)
{
	struct chrome *chrome = context;

	(void)depth;
	open_event(chrome, 'B', call->start_ns);
	fputs(",\"name\":", chrome->out);
	json_print_text(chrome->out, label_text(&chrome->labels, call->function));
	/* An argument is a string because JSON's readers keep only 53 bits of a number. */
	if (!call_is_counted(call))
		fputs(",\"args\":{\"continued\":true}", chrome->out);
	else if (call->flags & CALL_HAS_ARGUMENT)
		fprintf(chrome->out, ",\"args\":{\"argument\":\"%" PRIu64 "\"}", call->argument);
	putc('}', chrome->out);
}

static void add_flag(struct chrome *chrome, const char *name, bool is_set, bool *has_arguments)
{
	if (is_set)
		fprintf(chrome->out, "%s\"%s\":true", *has_arguments ? "," : ",\"args\":{", name);
	*has_arguments |= is_set;
}

static void end_slice(void *context, const struct trace_call *call, size_t depth,
		      const struct call_values *values)
{
	struct chrome *chrome = context;

	bool has_arguments = values->count;

	(void)depth;
	open_event(chrome, 'E', call->end_ns);
	if (has_arguments) {
		fputs(",\"args\":{", chrome->out);
		json_print_values(chrome->out, chrome->labels.trace, values, true);
	}
	add_flag(chrome, "coarse", call->flags & CALL_COARSE, &has_arguments);
	add_flag(chrome, "unfinished", call_is_unfinished(call), &has_arguments);
	fputs(has_arguments ? "}}" : "}", chrome->out);
}

static void add_instant(void *context, const struct trace_point *point)
{
	struct chrome *chrome = context;

	open_event(chrome, 'i', point->ns);
	fprintf(chrome->out, ",\"s\":\"t\",\"cat\":\"%s\",\"name\":", instant_category(point));
	json_print_bytes(chrome->out, point->bytes, point->size);
	if (point->kind == POINT_TYPED)
		fprintf(chrome->out, ",\"args\":{\"type\":\"%" PRIu64 "\"}", point->value);
	putc('}', chrome->out);
}

bool export_chrome(FILE *out, struct input *input)
{
	const struct trace *trace = input->trace;
	struct chrome chrome = { .out = out, .labels = { .trace = trace } };
	const struct slice_visitor visitor = { &chrome,   out,         begin_slice,
					       end_slice, add_instant, NULL };
	struct identity *identities = identities_assign(input);

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		chrome.thread = &identities[thread];
		*chrome.place = '\0';
		slices_walk(input, thread, &visitor);
	}
	if (chrome.has_begun)
		fputs("\n]}\n", out);
	identities_free(identities, trace);
	labels_free(&chrome.labels);
	return chrome.has_begun;
}
