/* Writes options as one line of text, in the clean form that every release reads. */
#include "common/options.h"
#include "common/typography.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

static bool needs_quotes(const char *text)
{
	for (; *text; text++)
		if (luge_options_separator_size(text) || luge_quote_at(text).size)
			return true;
	return false;
}

static void put_quoted(struct line *line, const char *text)
{
	if (!needs_quotes(text)) {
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

static void put_text(struct line *line, enum luge_option_id id, const char *text)
{
	put_name(line, id);
	put_quoted(line, text);
}

static void put_pattern(struct line *line, const struct luge_options *options,
			const struct luge_pattern *pattern)
{
	put_text(line, pattern->option, options->pool + pattern->glob);
	if (pattern->option == LUGE_OPTION_WHEN)
		put(line, ">%" PRIu64 "ns", pattern->slower_than_ns);
	if (pattern->address)
		put(line, "@0x%" PRIx64, pattern->address);
	if (pattern->option == LUGE_OPTION_CAPTURE) {
		put(line, ":");
		put_quoted(line, options->pool + pattern->values);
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
	for (uint32_t i = 0; i < options->pattern_count; i++)
		put_pattern(&line, options, &options->patterns[i]);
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
	if (!options->waits) {
		put_name(&line, LUGE_OPTION_WAITS);
		put(&line, "=0");
	}
	if (options->libc)
		put_name(&line, LUGE_OPTION_LIBC);
	if (with_run && options->sleds_only)
		put_name(&line, LUGE_OPTION_SLEDS_ONLY);
	if (with_run && options->run_id) {
		put_name(&line, LUGE_OPTION_RUN);
		put(&line, "%" PRIx64 ".%" PRIx64, options->run_id, options->run_key);
	}
	return line.used < size;
}

bool luge_options_format_captures(const struct luge_options *options, char *text, size_t size)
{
	struct line line = { text, size, 0 };

	text[0] = '\0';
	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_CAPTURE)
			put_pattern(&line, options, &options->patterns[i]);
	return line.used < size;
}
