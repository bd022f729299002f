/* Options as one line of text, both ways. */
#include "common/nearest.h"
#include "common/options.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SPACES " \t\r\n"

enum { LONGEST_ITEM = 4200 };

/* Copies the next item without its quotes. Returns what follows it, and any fault in `*fault`. */
static const char *read_item(const char *text, char item[LONGEST_ITEM], const char **fault)
{
	size_t size = 0;
	char quote = 0;

	*fault = NULL;
	for (; *text && (quote || !strchr(SPACES, *text)); text++) {
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '\'' || *text == '"'))
			quote = *text;
		else if (size < LONGEST_ITEM - 1)
			item[size++] = *text;
		else
			*fault = "is too long";
	}
	item[size] = '\0';
	if (quote)
		*fault = "has a quote that is not closed";
	return text;
}

static bool set_item(struct luge_options *options, char *item, char problem[LUGE_PROBLEM_SIZE])
{
	struct luge_nearest nearest = { .typed = item };
	char *value = strchr(item, '=');

	if (value)
		*value++ = '\0';
	for (int id = 0; id < LUGE_OPTION_COUNT; id++) {
		if (!strcmp(item, luge_option_table[id].name))
			return luge_options_set(options, (enum luge_option_id)id, value, problem);
		if (id < LUGE_OPTION_PUBLIC_COUNT)
			luge_nearest_offer(&nearest, luge_option_table[id].name);
	}
	snprintf(problem, LUGE_PROBLEM_SIZE, "unknown option '%.80s'; did you mean '%s'?", item,
		 nearest.best);
	return false;
}

bool luge_options_parse(struct luge_options *options, const char *text,
			char problem[LUGE_PROBLEM_SIZE])
{
	char later_problem[LUGE_PROBLEM_SIZE];
	char item[LONGEST_ITEM];
	bool good = true;

	while (*(text += strspn(text, SPACES))) {
		char *report = good ? problem : later_problem;
		const char *fault;

		text = read_item(text, item, &fault);
		if (fault)
			snprintf(report, LUGE_PROBLEM_SIZE, "option '%.80s' %s", item, fault);
		if (fault || !set_item(options, item, report))
			good = false;
	}
	return luge_options_finish(options, good ? problem : later_problem) && good;
}

struct line {
	char *text;
	size_t size;
	size_t used; /* reaches `size` if it overflows */
};

__attribute__((format(printf, 2, 3))) static void put(struct line *line, const char *format, ...)
{
	va_list arguments;

	if (line->used >= line->size)
		return;
	va_start(arguments, format);
	line->used += (size_t)vsnprintf(line->text + line->used, line->size - line->used, format,
					arguments);
	va_end(arguments);
}

static void put_name(struct line *line, enum luge_option_id id)
{
	const struct luge_option *option = &luge_option_table[id];

	put(line, "%s%s%s", line->used ? " " : "", option->name, option->value ? "=" : "");
}

static void put_text(struct line *line, enum luge_option_id id, const char *text)
{
	put_name(line, id);
	if (!strpbrk(text, SPACES "'\"")) {
		put(line, "%s", text);
		return;
	}
	while (*text) {
		const char quote = *text == '\'' ? '"' : '\'';
		const int size = (int)strcspn(text, (const char[]){ quote, '\0' });

		put(line, "%c%.*s%c", quote, size, text, quote);
		text += size;
	}
}

static void put_size(struct line *line, enum luge_option_id id, uint64_t size)
{
	static const char *const units[] = { "", "K", "M", "G" };
	size_t unit = 0;

	for (; unit < 3 && size % 1024 == 0; unit++)
		size /= 1024;
	put_name(line, id);
	put(line, "%" PRIu64 "%s", size, units[unit]);
}

static void put_time(struct line *line, enum luge_option_id id, uint64_t time)
{
	static const char *const units[] = { "ns", "us", "ms" };
	size_t unit = 0;

	for (; unit < 2 && time % 1000 == 0; unit++)
		time /= 1000;
	put_name(line, id);
	put(line, "%" PRIu64 "%s", time, units[unit]);
}

static void put_budget(struct line *line, uint64_t millionths)
{
	put_name(line, LUGE_OPTION_BUDGET);
	put(line, "%" PRIu64, millionths / 10000);
	if (millionths % 10000)
		put(line, ".%04" PRIu64, millionths % 10000);
	put(line, "%%");
}

bool luge_options_format(const struct luge_options *options, bool with_run, char *text, size_t size)
{
	struct line line = { text, size, 0 };

	text[0] = '\0';
	if (options->output)
		put_text(&line, LUGE_OPTION_OUTPUT, luge_options_output(options));
	put_size(&line, LUGE_OPTION_MAX_SIZE, options->max_size);
	for (uint32_t i = 0; i < options->pattern_count; i++) {
		const struct luge_pattern *pattern = &options->patterns[i];

		put_text(&line, pattern->option, options->pool + pattern->glob);
		if (pattern->option == LUGE_OPTION_WHEN)
			put(&line, ">%" PRIu64 "ns", pattern->slower_than_ns);
	}
	if (options->ring)
		put_size(&line, LUGE_OPTION_RING, options->ring);
	if (options->budget)
		put_budget(&line, options->budget);
	if (options->resolution_ns)
		put_time(&line, LUGE_OPTION_RESOLUTION, options->resolution_ns);
	if (options->profile)
		put_name(&line, LUGE_OPTION_PROFILE);
	if (options->control)
		put_name(&line, LUGE_OPTION_CONTROL);
	if (options->alloc)
		put_name(&line, LUGE_OPTION_ALLOC);
	if (with_run && options->sleds_only)
		put_name(&line, LUGE_OPTION_SLEDS_ONLY);
	if (with_run && options->run_id) {
		put_name(&line, LUGE_OPTION_RUN);
		put(&line, "%" PRIx64 ".%" PRIx64, options->run_id, options->run_key);
	}
	return line.used < size;
}
