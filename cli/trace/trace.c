#include "cli/trace/trace.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/trace/debug_file.h"
#include "cli/trace/file.h"
#include "cli/trace/functions.h"
#include "common/glob.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MOST_WARNINGS = 100 };
enum { CHOSEN = 1, NOT_CHOSEN };

void *trace_own(struct trace *trace, void *memory)
{
	struct trace_data *data = trace->data;

	data->owned = (void **)reserve((void *)data->owned, &data->owned_capacity,
				       data->owned_count + 1, sizeof *data->owned);
	data->owned[data->owned_count++] = memory;
	return memory;
}

void trace_warn(struct trace *trace, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	if (trace->warning_count > MOST_WARNINGS ||
	    index_set(&trace->data->warnings_by_text, index_hash(0, text, strlen(text)), 1))
		return;
	trace->warnings =
		(const char **)reserve((void *)trace->warnings, &trace->data->warning_capacity,
				       trace->warning_count + 1, sizeof *trace->warnings);
	trace->warnings[trace->warning_count] = trace->warning_count < MOST_WARNINGS
							? trace_own(trace, format_text("%s", text))
							: "further warnings are left out";
	trace->warning_count++;
}

uint32_t *trace_open_counts(struct trace *trace, bool second_set)
{
	return trace->data->open_counts + (second_set ? trace->function_count : 0);
}

bool trace_matches(struct trace *trace, uint32_t function, const char *glob)
{
	return !strcmp(glob, trace->functions[function].symbol) ||
	       luge_glob_matches_name(glob, trace_name(trace, function));
}

bool trace_chooses(struct trace *trace, uint32_t function)
{
	const struct words *globs = &trace->data->selection.functions;
	uint8_t *choice = &trace->data->choices[function];

	if (!*choice) {
		*choice = globs->count ? NOT_CHOSEN : CHOSEN;
		for (size_t at = 0; at < globs->count; at++)
			if (trace_matches(trace, function, globs->items[at]))
				*choice = CHOSEN;
	}
	return *choice == CHOSEN;
}

static bool is_listed(const struct words *list, uint32_t id, const char *name)
{
	char number[16];

	snprintf(number, sizeof number, "%u", id);
	for (size_t at = 0; at < list->count; at++)
		if (!strcmp(list->items[at], number) ||
		    luge_glob_matches_name(list->items[at], name))
			return true;
	return !list->count;
}

static void select_threads(struct trace *trace)
{
	const struct selection *selection = &trace->data->selection;

	for (size_t at = 0; at < trace->thread_count; at++) {
		struct trace_thread *thread = &trace->threads[at];

		thread->selected = is_listed(&selection->threads, thread->tid, thread->name) &&
				   is_listed(&selection->processes, thread->pid,
					     trace->processes[thread->process].name);
		trace->data->bytes_selected += thread->selected ? thread->data->bytes : 0;
	}
}

/* Every file stays open, and a fleet can have more than the usual limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static char *load_files(struct trace *trace)
{
	struct selection *selection = &trace->data->selection;
	char *error = selection->binary ? debug_file_check(selection->binary) : NULL;

	if (!selection->files.count)
		words_add(&selection->files, "luge.trace");
	if (selection->files.count > 100)
		allow_many_files();
	trace->files = allocate(selection->files.count, sizeof *trace->files);
	while (!error && trace->file_count < selection->files.count) {
		struct trace_file *file = &trace->files[trace->file_count];

		file->path = selection->files.items[trace->file_count];
		error = file_load(trace, (uint32_t)trace->file_count++);
		trace->lost += file->lost;
		trace->is_profile |= (file->flags & LUGE_FILE_PROFILE) != 0;
		trace->has_allocations |= (file->flags & LUGE_FILE_ALLOC) != 0;
	}
	if (!error && trace->is_profile &&
	    (selection->from_ns || selection->to_ns || selection->min_duration_ns))
		return format_text("--from, --to and --min-duration need events, and a trace "
				   "recorded with --profile has only totals");
	return error;
}

struct trace *trace_try_open(struct selection *selection, char **error)
{
	struct trace *trace = allocate(1, sizeof *trace);

	trace->data = allocate(1, sizeof *trace->data);
	trace->data->selection = *selection;
	*selection = (struct selection){ 0 };
	functions_start(trace);
	*error = load_files(trace);
	if (*error) {
		trace_close(trace);
		return NULL;
	}
	trace->data->choices = allocate(trace->function_count, 1);
	trace->data->open_counts = allocate(trace->function_count, 2 * sizeof(uint32_t));
	select_threads(trace);
	return trace;
}

struct trace *trace_open(struct selection *selection)
{
	char *error;
	struct trace *trace = trace_try_open(selection, &error);

	if (!trace)
		fail("%s", error);
	for (size_t at = 0; at < trace->warning_count; at++)
		remark("%s", trace->warnings[at]);
	return trace;
}

void trace_require_events(const struct trace *trace, const char *what)
{
	if (trace->is_profile)
		fail("%s needs events, and a trace recorded with --profile has only totals; "
		     "see 'luge report --tree'",
		     what);
}

void trace_close(struct trace *trace)
{
	struct trace_data *data = trace->data;

	for (size_t at = 0; at < trace->file_count; at++) {
		if (trace->files[at].data->stream)
			fclose(trace->files[at].data->stream);
		free(trace->files[at].data);
	}
	for (size_t at = 0; at < trace->process_count; at++) {
		free(trace->processes[at].data->ranges);
		free(trace->processes[at].data->switches);
		free(trace->processes[at].data);
	}
	for (size_t at = 0; at < trace->thread_count; at++) {
		free(trace->threads[at].data->blocks);
		free(trace->threads[at].data->orphans);
		free(trace->threads[at].data);
	}
	for (size_t at = 0; at < data->owned_count; at++)
		free(data->owned[at]);
	functions_free(trace);
	selection_free(&data->selection);
	index_free(&data->warnings_by_text);
	free((void *)data->owned);
	free(data->choices);
	free(data->open_counts);
	free(data->buffers);
	free(data);
	free(trace->files);
	free(trace->processes);
	free(trace->threads);
	free((void *)trace->warnings);
	free(trace);
}
