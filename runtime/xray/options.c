#include "runtime/xray/options.h"

#include <string.h>

#define AT(field) offsetof(struct luge_xray_options, field)
#define GENERAL(kind, name, field, help) \
	{ LUGE_XRAY_GENERAL, LUGE_XRAY_##kind, name, AT(field), help }
#define OLD(mode, name, field)                                      \
	GENERAL(NUMBER, name, by_old_names[LUGE_XRAY_##mode].field, \
		"An old name for the mode's flag, used if the mode's variable is empty.")
#define OF_MODE(mode, kind, name, field, help) \
	{ LUGE_XRAY_##mode, LUGE_XRAY_##kind, name, AT(modes[LUGE_XRAY_##mode].field), help }
#define NEEDLESS(scope, name) \
	{ LUGE_XRAY_##scope, LUGE_XRAY_NUMBER, name, AT(ignored), "Accepted, and not needed." }

const struct luge_xray_flag luge_xray_flags[] = {
	GENERAL(SWITCH, "patch_premain", patch_premain,
		"Patch each object before its constructors run."),
	GENERAL(STRING, "xray_logfile_base", logfile_base,
		"What the names of log files begin with."),
	GENERAL(STRING, "xray_mode", mode, "xray-basic, xray-fdr or xray-profiling."),
	NEEDLESS(GENERAL, "xray_page_size_override"),
	GENERAL(SWITCH, "xray_naive_log", naive_log, "An old way to say xray_mode=xray-basic."),
	OLD(BASIC, "xray_naive_log_func_duration_threshold_us", threshold_us),
	OLD(BASIC, "xray_naive_log_max_stack_depth", max_depth),
	OLD(BASIC, "xray_naive_log_thread_buffer_size", buffer_size),
	GENERAL(SWITCH, "xray_fdr_log", fdr_log, "An old way to say xray_mode=xray-fdr."),
	OLD(FDR, "xray_fdr_log_func_duration_threshold_us", threshold_us),
	NEEDLESS(GENERAL, "xray_fdr_log_grace_period_us"),
	NEEDLESS(GENERAL, "xray_fdr_log_grace_period_ms"),
	GENERAL(NUMBER, "verbosity", verbosity, "From 1, name each log file and unknown flag."),
	GENERAL(SWITCH, "help", help, "List these flags."),
	GENERAL(INCLUDE, "include", ignored,
		"Read flags from a file; %p is the pid, %b the program."),
	GENERAL(INCLUDE_IF_EXISTS, "include_if_exists", ignored,
		"The same, if there is such a file."),

	OF_MODE(BASIC, NUMBER, "func_duration_threshold_us", threshold_us,
		"Leave out shorter calls."),
	OF_MODE(BASIC, NUMBER, "max_stack_depth", max_depth, "Leave out deeper calls."),
	OF_MODE(BASIC, NUMBER, "thread_buffer_size", buffer_size,
		"Records that a thread writes at once."),

	OF_MODE(FDR, NUMBER, "func_duration_threshold_us", threshold_us,
		"Leave out shorter calls in which nothing was kept."),
	OF_MODE(FDR, NUMBER, "buffer_size", buffer_size, "Bytes in a buffer."),
	OF_MODE(FDR, NUMBER, "buffer_max", buffer_max, "Buffers for all threads together."),
	OF_MODE(FDR, SWITCH, "no_file_flush", no_file, "Write no file."),
	NEEDLESS(FDR, "grace_period_ms"),

	OF_MODE(PROFILING, NUMBER, "global_allocator_max", profile_max,
		"Bytes in the profile, at most."),
	OF_MODE(PROFILING, SWITCH, "no_flush", no_file, "Write no file."),
	NEEDLESS(PROFILING, "per_thread_allocator_max"),
	NEEDLESS(PROFILING, "stack_allocator_max"),
	NEEDLESS(PROFILING, "buffers_max"),
	NEEDLESS(PROFILING, "grace_period_ms"),
	{ 0 },
};

#define MODE_DEFAULTS                                                                             \
	{                                                                                         \
		[LUGE_XRAY_BASIC] = { .threshold_us = 5, .max_depth = 64, .buffer_size = 1024 },  \
		[LUGE_XRAY_FDR] = { .threshold_us = 5, .buffer_size = 16384, .buffer_max = 100 }, \
		[LUGE_XRAY_PROFILING] = { .profile_max = 32 << 20 },                              \
	}

const struct luge_xray_options luge_xray_default_flags = {
	.logfile_base = "xray-log.",
	.by_old_names = MODE_DEFAULTS,
	.modes = MODE_DEFAULTS,
};

struct span {
	const char *start;
	size_t size;
};

static bool is(struct span span, const char *word)
{
	return strlen(word) == span.size && !memcmp(span.start, word, span.size);
}

static bool is_separator(char c)
{
	return c == ' ' || c == ',' || c == ':' || c == '\t' || c == '\r' || c == '\n';
}

/* The setters return what is wrong with the value, or NULL. */
static const char *set_switch(bool *field, struct span value)
{
	const bool on = is(value, "1") || is(value, "yes") || is(value, "true");

	if (!on && !is(value, "0") && !is(value, "no") && !is(value, "false"))
		return "the value must be 0, no, false, 1, yes or true";
	*field = on;
	return NULL;
}

/* No digits at all mean 0, and too many the largest number. */
static const char *set_number(uint64_t *field, struct span value)
{
	uint64_t number = 0;

	for (size_t i = value.size > 1 && *value.start == '+'; i < value.size; i++) {
		const unsigned digit = (unsigned)(value.start[i] - '0');

		if (digit > 9)
			return "the value must be a decimal number, 0 or more";
		number = number > (UINT64_MAX - digit) / 10 ? UINT64_MAX : number * 10 + digit;
	}
	*field = number;
	return NULL;
}

static const char *set_string(char field[LUGE_XRAY_TEXT], struct span value)
{
	if (value.size >= LUGE_XRAY_TEXT)
		return "the value is too long";
	memcpy(field, value.start, value.size);
	field[value.size] = '\0';
	return NULL;
}

static const char *include(struct luge_xray_parser *parser, struct span value, bool must_exist)
{
	char path[LUGE_XRAY_TEXT];
	const char *why = set_string(path, value);

	if (!why)
		parser->include(parser, path, must_exist);
	return why;
}

static const char *set(struct luge_xray_parser *parser, struct span name, struct span value)
{
	const struct luge_xray_flag *flag = luge_xray_flags;

	while (flag->name && (flag->scope != parser->scope || !is(name, flag->name)))
		flag++;
	if (!flag->name) {
		parser->unknown(parser, name.start, name.size);
		return NULL;
	}

	void *field = (char *)parser->options + flag->offset;

	switch (flag->kind) {
	case LUGE_XRAY_SWITCH:
		return set_switch(field, value);
	case LUGE_XRAY_NUMBER:
		return set_number(field, value);
	case LUGE_XRAY_STRING:
		return set_string(field, value);
	default:
		return include(parser, value, flag->kind == LUGE_XRAY_INCLUDE);
	}
}

/* Takes the item at the front, and moves `*text` past it. */
static const char *parse_item(struct luge_xray_parser *parser, const char **text, const char *end)
{
	const char *start = *text;
	const char *next = start;

	while (next < end && *next != '=' && !is_separator(*next))
		next++;
	*text = next;
	if (next == end || *next != '=')
		return "an item is NAME=VALUE";

	const struct span name = { start, (size_t)(next - start) };
	const char *value = ++next;

	if (next < end && (*next == '\'' || *next == '"')) {
		next = memchr(value + 1, *value, (size_t)(end - value - 1));
		*text = next ? next + 1 : end;
		return next ? set(parser, name,
				  (struct span){ value + 1, (size_t)(next - value - 1) })
			    : "the quote is not closed";
	}
	while (next < end && !is_separator(*next))
		next++;
	*text = next;
	return set(parser, name, (struct span){ value, (size_t)(next - value) });
}

void luge_xray_parse(struct luge_xray_parser *parser, const char *text, size_t size)
{
	const char *end = text + strnlen(text, size);

	while (text < end) {
		const char *item = text;

		if (is_separator(*text)) {
			text++;
			continue;
		}

		const char *why = parse_item(parser, &text, end);

		if (why)
			parser->bad(parser, item, (size_t)(text - item), why);
	}
}
