#include "reader/index/missing.h"

#include "common/options.h"
#include "reader/base/quantity.h"

#include <stdio.h>
#include <string.h>

#define RATE_LIMIT "they came faster than one a second"

struct phrase {
	char text[512];
};

static struct phrase cause_of(uint32_t loss, uint64_t max_size)
{
	static const char *const causes[] = {
		[LUGE_LOSS_NONE] = "there was no room for them",
		[LUGE_LOSS_MAX_SIZE] = "the trace reached max_size, ",
		[LUGE_LOSS_DISK_FULL] = "the disk was full",
		[LUGE_LOSS_SIZE_LIMIT] = "the file size limit (ulimit -f) was reached",
		[LUGE_LOSS_NO_ACCESS] = "the program lost access to the file",
		[LUGE_LOSS_NO_MEMORY] = "memory ran out",
		[LUGE_LOSS_IO_ERROR] = "writing failed",
		[LUGE_LOSS_SANDBOX] = "the program's seccomp filter kept them from being stored",
		[LUGE_LOSS_TRUNCATED] = "the file was cut short while it was being written",
		[LUGE_LOSS_NO_PAGE] = "the disk was full or had failed",
	};
	struct phrase cause;

	snprintf(cause.text, sizeof cause.text, "%s%s",
		 causes[loss < sizeof causes / sizeof *causes ? loss : 0],
		 loss == LUGE_LOSS_MAX_SIZE ? show_size(max_size).text : "");
	return cause;
}

static void add_cause(struct phrase *causes, const char *cause)
{
	const size_t used = strlen(causes->text);

	snprintf(causes->text + used, sizeof causes->text - used, "%s%.100s", used ? "; " : ": ",
		 cause);
}

/* What the file holds decides, and not what the runtime meant to keep: the history of a call that
 * was let go may not have been overwritten yet. */
static void warn_of_slow_calls(const struct scan *scan, uint64_t max_size)
{
	const struct trace *trace = scan->loader->trace;
	const struct trace_file *file = scan->file;
	uint64_t counts[HISTORY_WHOLE + 1] = { 0 };
	const uint64_t unlisted = file->slow_calls - scan->slow_count;
	uint32_t flags = 0;
	struct phrase causes = { "" };
	struct phrase partial = { "" };
	struct phrase not_listed = { "" };

	for (size_t at = trace->listed_count - scan->slow_count; at < trace->listed_count; at++) {
		counts[trace->listed_calls[at].history]++;
		flags |= trace->listed_calls[at].flags;
	}
	counts[HISTORY_NONE] += unlisted;
	if (scan->directory.displaced)
		add_cause(&causes, RATE_LIMIT);
	if (scan->directory.evicted && file->loss != LUGE_LOSS_MAX_SIZE)
		add_cause(&causes, cause_of(LUGE_LOSS_MAX_SIZE, max_size).text);
	if (file->loss)
		add_cause(&causes, cause_of(file->loss, max_size).text);
	if (flags & LUGE_SLOW_SUSPENDED)
		add_cause(&causes, "'luge record -p' took the events for a while");
	if (counts[HISTORY_PARTIAL])
		snprintf(partial.text, sizeof partial.text, ", and part of that of %s more",
			 show_count(counts[HISTORY_PARTIAL]).text);
	if (unlisted)
		snprintf(not_listed.text, sizeof not_listed.text, " (%s not even listed)",
			 show_count(unlisted).text);
	if (counts[HISTORY_NONE])
		loader_warn(scan->loader, "%s lacks the history of %s of its %s slow call%s%s%s%s",
			    file->path, show_count(counts[HISTORY_NONE]).text,
			    show_count(file->slow_calls).text, plural(file->slow_calls),
			    not_listed.text, partial.text, causes.text);
	else if (counts[HISTORY_PARTIAL])
		loader_warn(scan->loader,
			    "%s lacks part of the history of %s of its %s slow call%s%s",
			    file->path, show_count(counts[HISTORY_PARTIAL]).text,
			    show_count(file->slow_calls).text, plural(file->slow_calls),
			    *causes.text ? causes.text : ": a call outlasted its ring");
}

static void warn_of_processes(const struct scan *scan)
{
	const uint64_t ended = scan->directory.dropped_ended;
	const uint64_t died = scan->directory.dropped_died;

	if (ended || died)
		loader_warn(scan->loader,
			    "%s no longer holds the events of %s process%s that ended and %s that "
			    "died: their room was used again",
			    scan->file->path, show_count(ended).text, ended == 1 ? "" : "es",
			    show_count(died).text);
}

/* Returns the bits of `idle` that the options did not explain. */
static uint32_t warn_of_idle(const struct scan *scan, const struct luge_options *options,
			     uint32_t idle)
{
	uint32_t bit = 1;

	for (uint32_t at = 0; at < options->pattern_count; at++) {
		const struct luge_pattern *pattern = &options->patterns[at];

		if (pattern->option != LUGE_OPTION_WHEN)
			continue;
		bit <<= 1;
		if (idle & bit)
			loader_warn(scan->loader,
				    "'when' never saw a call of '%s'. If that ran, its calls may "
				    "have been inlined: mark it __attribute__((noinline))",
				    options->pool + pattern->glob);
		idle &= ~bit;
	}
	return idle;
}

static void warn_of_triggers(const struct scan *scan)
{
	const struct trace *trace = scan->loader->trace;
	uint32_t idle = scan->directory.triggers_matched & ~scan->directory.triggers_seen;
	struct luge_options *options =
		idle ? pool_allocate(scan->loader->pool, 1, sizeof *options) : NULL;
	char problem[LUGE_PROBLEM_SIZE];

	for (size_t at = scan->first_process; idle && at < trace->process_count; at++) {
		luge_options_init(options);
		luge_options_parse(options, trace->processes[at].options, problem);
		idle = warn_of_idle(scan, options, idle);
	}
	pool_free(options);
}

void missing_warn(const struct scan *scan, uint64_t max_size)
{
	const struct trace_file *file = scan->file;
	const struct phrase cause = cause_of(file->loss, max_size);

	if (file->lost)
		loader_warn(scan->loader, "%s lost %s events: %s", file->path,
			    show_count(file->lost).text, cause.text);
	if (file->lost_records)
		loader_warn(scan->loader, "%s lost %s marks, custom events or allocations: %s",
			    file->path, show_count(file->lost_records).text, cause.text);
	if (scan->has_slow_table)
		warn_of_slow_calls(scan, max_size);
	else if (file->slow_skipped)
		loader_warn(scan->loader, "%s lacks the history of %s of its %s slow calls: %s",
			    file->path, show_count(file->slow_skipped).text,
			    show_count(file->slow_calls).text,
			    file->loss ? cause.text : RATE_LIMIT);
	if (file->flags & LUGE_FILE_CHILD_LEFT)
		loader_warn(scan->loader,
			    "%s lacks the programs that were run with an environment of their own: "
			    "pass LUGE_OPTIONS and LD_PRELOAD on to them",
			    file->path);
	warn_of_processes(scan);
	warn_of_triggers(scan);
}
