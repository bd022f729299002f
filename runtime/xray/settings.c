#include "runtime/xray/settings.h"

#include "common/path.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_INCLUDES = 32, LARGEST_INCLUDE = 1 << 20, LONGEST_QUOTED = 200 };

struct reading {
	struct luge_xray_parser parser;
	const char *source;
	unsigned includes;
	unsigned unknown_count;
	char unknown[LUGE_XRAY_TEXT];
};

static const char *const variables[] = {
	[LUGE_XRAY_BASIC] = "XRAY_BASIC_OPTIONS",
	[LUGE_XRAY_FDR] = "XRAY_FDR_OPTIONS",
	[LUGE_XRAY_PROFILING] = "XRAY_PROFILING_OPTIONS",
	[LUGE_XRAY_GENERAL] = "XRAY_OPTIONS",
};

/* Under the runtime lock. */
static struct {
	struct luge_xray_options options;
	bool has_defaults;
	char command_line[PATH_MAX];
} process;

static struct luge_xray_options *settings(void)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (!process.has_defaults)
		process.options = luge_xray_default_flags;
	process.has_defaults = true;
	return &process.options;
}

const struct luge_xray_options *luge_xray_settings(void)
{
	return settings();
}

const char *luge_xray_variable(enum luge_xray_scope scope)
{
	const size_t size = strlen(variables[scope]);
	char prefix[32] = { 0 };

	memcpy(prefix, variables[scope], size + 1);
	prefix[size] = '=';

	char **slot = luge_os_environment_slot(prefix);

	return slot && (*slot)[size + 1] && !luge_os_is_privileged() ? *slot + size + 1 : NULL;
}

const char *luge_xray_program_name(void)
{
	char *line = process.command_line;

	LUGE_ASSERT(luge_lock_is_held());
	if (!luge_os_command_line(line, sizeof process.command_line - 1))
		return "(unknown)";
	return base_name(line);
}

static int quoted_size(size_t size)
{
	return size < LONGEST_QUOTED ? (int)size : LONGEST_QUOTED;
}

static void warn_of_item(struct luge_xray_parser *parser, const char *item, size_t size,
			 const char *why)
{
	luge_warn("%s: ignoring '%.*s': %s", ((struct reading *)parser)->source, quoted_size(size),
		  item, why);
}

static void note_unknown(struct luge_xray_parser *parser, const char *name, size_t size)
{
	struct reading *reading = (struct reading *)parser;
	const size_t used = strlen(reading->unknown);

	reading->unknown_count++;
	if (used + LONGEST_QUOTED + sizeof "    \n" <= sizeof reading->unknown)
		snprintf(reading->unknown + used, sizeof reading->unknown - used, "    %.*s\n",
			 quoted_size(size), name);
}

static void expand(const char *pattern, char path[LUGE_XRAY_TEXT])
{
	size_t size = 0;

	for (*path = '\0'; *pattern; pattern++, size += strlen(path + size)) {
		const size_t room = LUGE_XRAY_TEXT - size;

		if (pattern[0] != '%' || (pattern[1] != 'p' && pattern[1] != 'b'))
			snprintf(path + size, room, "%c", *pattern);
		else if (*++pattern == 'p')
			snprintf(path + size, room, "%d", (int)getpid());
		else
			snprintf(path + size, room, "%s", luge_xray_program_name());
	}
}

static void parse_file(struct luge_xray_parser *parser, int fd)
{
	char *text = luge_os_allocate(LARGEST_INCLUDE);
	size_t size = 0;

	if (!text)
		return;
	for (ssize_t got; (got = read(fd, text + size, LARGEST_INCLUDE - size)) > 0;)
		size += (size_t)got;
	luge_xray_parse(parser, text, size);
	munmap(text, LARGEST_INCLUDE);
}

static void include(struct luge_xray_parser *parser, const char *pattern, bool must_exist)
{
	struct reading *reading = (struct reading *)parser;
	char path[LUGE_XRAY_TEXT];

	if (++reading->includes > MOST_INCLUDES) {
		warn_of_item(parser, pattern, strlen(pattern), "too many files are included");
		return;
	}
	expand(pattern, path);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		parse_file(parser, fd);
		close(fd);
	} else if (must_exist) {
		warn_of_item(parser, path, strlen(path), strerror(errno));
	}
}

static struct reading begin_reading(enum luge_xray_scope scope)
{
	return (struct reading){ .parser = { settings(), scope, warn_of_item, note_unknown,
					     include } };
}

static void read_text(struct reading *reading, const char *source, const char *text, size_t size)
{
	reading->source = source;
	if (text)
		luge_xray_parse(&reading->parser, text, size ? size : strlen(text));
}

static void print(const char *text)
{
	luge_write_standard_error(text, strlen(text));
}

static void end_reading(const struct reading *reading)
{
	char line[64];

	if (!settings()->verbosity || !reading->unknown_count)
		return;
	snprintf(line, sizeof line, "WARNING: found %u unrecognized flag(s):\n",
		 reading->unknown_count);
	print(line);
	print(reading->unknown);
}

static void print_help(enum luge_xray_scope scope)
{
	char line[256];

	snprintf(line, sizeof line, "Available flags for %s:\n", variables[scope]);
	print(line);
	for (const struct luge_xray_flag *flag = luge_xray_flags; flag->name; flag++) {
		snprintf(line, sizeof line, "\t%s\n\t\t- %s\n", flag->name, flag->help);
		if (flag->scope == scope)
			print(line);
	}
}

void luge_xray_read_settings(const char *defaults)
{
	struct reading reading = begin_reading(LUGE_XRAY_GENERAL);

	read_text(&reading, "__xray_default_options()", defaults, 0);
	read_text(&reading, variables[LUGE_XRAY_GENERAL], luge_xray_variable(LUGE_XRAY_GENERAL), 0);
	end_reading(&reading);
	if (!settings()->help)
		return;
	print_help(LUGE_XRAY_GENERAL);
	for (int mode = 0; mode < LUGE_XRAY_MODES; mode++)
		print_help((enum luge_xray_scope)mode);
}

struct luge_xray_mode_options luge_xray_mode_settings(enum luge_xray_scope mode, const char *text,
						      size_t size)
{
	struct reading reading = begin_reading(mode);
	struct luge_xray_options *options = settings();
	const char *variable = luge_xray_variable(mode);

	options->modes[mode] =
		variable ? luge_xray_default_flags.modes[mode] : options->by_old_names[mode];
	read_text(&reading, variables[mode], variable, 0);
	read_text(&reading, "the options of the XRay mode", text, size);
	end_reading(&reading);
	return options->modes[mode];
}
