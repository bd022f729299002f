#include "cli/input/input.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/terminal.h"
#include "common/units.h"
#include "reader/base/quantity.h"
#include "reader/index/names.h"
#include "reader/index/open.h"
#include "reader/queries/stats.h"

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

/* A file that is being written, a pipe and an XRay log each keep a copy open. */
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
					   .first = input->stored.trace,
					   .binary = input->binary,
					   .ticks_per_second = input->ticks_per_second,
					   .progress = progress };

	input->trace = trace_open(&files, &input->error);
	if (!input->trace)
		return false;
	input->trace->lacks_waits |= input->stored.lacks_waits;
	if (selection_uses_time(&input->selection) && input->trace->has_llvm_profile) {
		read_error_set(&input->error, READ_BAD_SELECTION,
			       "--from, --to and --min-duration need events, and a log of "
			       "xray-profiling has only totals");
		return false;
	}
	input->walker = walker_create(input->trace, &input->selection, progress, &input->error);
	return input->walker;
}

void input_print_warnings(const struct input *input)
{
	for (size_t at = 0; at < input->trace->warning_count; at++)
		remark("%s", input->trace->warnings[at]);
}

uint64_t input_read_time(const char *flag, const char *value)
{
	uint64_t ns = 0;

	if (value && !luge_parse_time(value, &ns))
		fail_usage("--%s needs a time such as 500us or 1.5s, not '%s'", flag, value);
	return ns;
}

static void prepare_files(struct input *input)
{
	if (input->stored.selection.labels.count)
		fail_usage("--label selects in a store, so it needs --store");
	input->selection.from_ns = input_read_time("from", input->from);
	input->selection.to_ns = input_read_time("to", input->to);
	if (input->to && input->selection.to_ns <= input->selection.from_ns)
		fail_usage("--to must be later than --from");
}

static void prepare_store(struct input *input)
{
	if (input->files.count)
		fail_usage("give either files or --store, not both");
	if (input->threads.count || input->processes.count || input->selection.min_duration_ns)
		fail_usage(
			"a store has only sums, so --thread, --process and --min-duration do not "
			"apply; try --label program=NAME or --function");
	stored_fetch(&input->stored, input->from, input->to);
	words_add(&input->files, input->stored.title);
}

const struct trace *input_open(struct input *input)
{
	(input->stored.url ? prepare_store : prepare_files)(input);
	if (!input_try_open(input))
		fail_with_error(&input->error);
	input_print_warnings(input);
	return input->trace;
}

char *input_damage(const struct input *input, size_t file)
{
	const size_t count = file_damaged_blocks(input->trace, &input->trace->files[file]);

	return count ? format_text("%s is damaged: the calls in %s block%s could not be read",
				   input->trace->files[file].path, show_count(count).text,
				   plural(count))
		     : NULL;
}

char *coarse_caveat(const struct trace *trace)
{
	return format_text(
		"coarse calls read the clock only about every %s, so a shorter one shows "
		"either no time or all since the last reading; counts are exact, "
		"and sums over many calls are estimates",
		show_duration(trace->resolution_ns).text);
}

void input_close(struct input *input)
{
	for (size_t file = 0; input->trace && file < input->trace->file_count; file++) {
		char *damage = input_damage(input, file);

		if (damage)
			remark("%s", damage);
		free(damage);
	}
	walker_destroy(input->walker);
	trace_close(input->trace);
	stored_free(&input->stored);
	free((void *)input->files.items);
	free((void *)input->threads.items);
	free((void *)input->processes.items);
	free((void *)input->functions.items);
}

void fail_with_error(const struct read_error *error)
{
	fail("%s", error->text);
}

struct walker *input_other_walker(const struct input *input, const struct selection *selection)
{
	const struct progress progress = { .update = show_progress };
	struct read_error error;
	struct walker *walker = walker_create(input->trace, selection, progress, &error);

	if (!walker)
		fail_with_error(&error);
	return walker;
}

struct survey input_survey(const struct input *input, const struct selection *selection)
{
	struct walker *walker = input_other_walker(input, selection);
	struct read_error error;
	struct stats *stats = stats_build(walker, &error);

	if (!stats)
		fail_with_error(&error);

	const struct survey survey = { stats->function_count != 0, stats->totals.first_ns,
				       stats->totals.last_ns };

	stats_free(stats);
	walker_destroy(walker);
	return survey;
}

void *input_check(const struct input *input, void *result)
{
	if (!result)
		fail_with_error(&input->error);
	return result;
}

void input_walk(struct input *input, size_t thread, const struct trace_visitor *visitor)
{
	if (!trace_walk(input->walker, thread, visitor, NULL, &input->error))
		fail_with_error(&input->error);
}

const char *profile_kind(const struct trace *trace)
{
	return trace->has_llvm_profile ? "a log of xray-profiling"
				       : "a trace recorded with --profile";
}

void input_expect_waits(const struct input *input, const char *flag)
{
	for (size_t at = 0; at < input->trace->file_count; at++)
		if (!(input->trace->files[at].flags & LUGE_FILE_WAITS))
			remark("%s was recorded without waits, so %s counts its waiting as running",
			       input->trace->files[at].path, flag);
}

void input_require_events(const struct input *input, const char *what)
{
	if (input->trace->is_profile)
		fail("%s needs events, and %s has only totals; see 'luge report --tree'", what,
		     input->stored.url ? "a store" : profile_kind(input->trace));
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
