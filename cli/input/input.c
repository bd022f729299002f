#include "cli/input/input.h"

#include "cli/core/message.h"
#include "cli/core/terminal.h"
#include "reader/index/names.h"
#include "reader/index/open.h"

#include <stdlib.h>
#include <sys/resource.h>

static void show_progress(void *context, enum progress_stage stage, uint64_t done, uint64_t total)
{
	static const char *const verbs[] = { [PROGRESS_OPENING] = "opening",
					     [PROGRESS_CONVERTING] = "converting",
					     [PROGRESS_READING] = "reading" };

	(void)context;
	progress_show(verbs[stage], done, total);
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

static struct patterns patterns_of(const struct words *words)
{
	return (struct patterns){ (const char *const *)words->items, words->count };
}

bool input_try_open(struct input *input)
{
	const struct progress progress = { .update = show_progress };

	if (!input->files.count)
		words_add(&input->files, "luge.trace");
	if (input->files.count > 100)
		allow_many_files();
	input->selection.threads = patterns_of(&input->threads);
	input->selection.processes = patterns_of(&input->processes);
	input->selection.functions = patterns_of(&input->functions);

	const struct trace_files files = { .paths = (const char *const *)input->files.items,
					   .count = input->files.count,
					   .binary = input->binary,
					   .progress = progress };

	input->trace = trace_open(&files, &input->error);
	if (!input->trace)
		return false;
	input->walker = walker_create(input->trace, &input->selection, progress, &input->error);
	return input->walker;
}

void input_print_warnings(const struct input *input)
{
	for (size_t at = 0; at < input->trace->warning_count; at++)
		remark("%s", input->trace->warnings[at]);
}

const struct trace *input_open(struct input *input)
{
	if (!input_try_open(input))
		fail("%s", input->error.text);
	input_print_warnings(input);
	return input->trace;
}

void input_close(struct input *input)
{
	walker_destroy(input->walker);
	trace_close(input->trace);
	free((void *)input->files.items);
	free((void *)input->threads.items);
	free((void *)input->processes.items);
	free((void *)input->functions.items);
}

void *input_check(const struct input *input, void *result)
{
	if (!result)
		fail("%s", input->error.text);
	return result;
}

void input_walk(struct input *input, size_t thread, const struct trace_visitor *visitor)
{
	if (!trace_walk(input->walker, thread, visitor, NULL, &input->error))
		fail("%s", input->error.text);
}

void input_require_events(const struct input *input, const char *what)
{
	if (input->trace->is_profile)
		fail("%s needs events, and a trace recorded with --profile has only totals; "
		     "see 'luge report --tree'",
		     what);
}

const char *function_name(const struct trace *trace, uint32_t function)
{
	const char *name = trace_name(trace, function);

	if (!name)
		fail(OUT_OF_MEMORY);
	return name;
}

bool function_matches(const struct trace *trace, uint32_t function, const char *glob)
{
	bool matches;

	if (!trace_match(trace, function, glob, &matches))
		fail(OUT_OF_MEMORY);
	return matches;
}

struct source_line function_source(const struct trace *trace, uint32_t function)
{
	struct source_line source;

	if (!trace_source(trace, function, &source))
		fail(OUT_OF_MEMORY);
	return source;
}
