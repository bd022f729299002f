#include "cli/core/args.h"

#include "cli/core/message.h"
#include "common/nearest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 26 };

static void print_flag(const struct flag *flag)
{
	int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");

	width += printf("--%s%s%s", flag->name, flag->value ? " " : "",
			flag->value ? flag->value : "");
	printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 2, "", flag->help);
}

void command_print_help(const struct command *command)
{
	const char *lead = "usage:";

	for (const char *form = command->usage;; form++, lead = "      ") {
		const int size = (int)strcspn(form, "\n");

		printf("%s luge %s %.*s\n", lead, command->name, size, form);
		form += size;
		if (!*form)
			break;
	}
	printf("\n%s\n", command->summary);
	if (command->details)
		printf("\n%s\n", command->details);
	for (int table = 0; table < MAX_FLAG_TABLES && command->flags[table]; table++) {
		putchar('\n');
		for (const struct flag *flag = command->flags[table]; flag->name; flag++)
			print_flag(flag);
	}
}

/* `word` is a flag as typed, and `size` its length without any value. */
static const struct flag *find_flag(const struct command *command, const char *word, size_t size)
{
	const bool is_long = word[1] == '-';
	char name[64];
	struct luge_nearest nearest = { .typed = name };

	snprintf(name, sizeof name, "%.*s", (int)(size - 1 - is_long), word + 1 + is_long);
	for (int table = 0; table < MAX_FLAG_TABLES && command->flags[table]; table++) {
		for (const struct flag *flag = command->flags[table]; flag->name; flag++) {
			if (is_long ? !strcmp(name, flag->name) : flag->letter == word[1])
				return flag;
			luge_nearest_offer(&nearest, flag->name);
		}
	}
	if (!is_long || !nearest.best)
		fail_usage("unknown option '%s'; see 'luge %s --help'", word, command->name);
	fail_usage("unknown option '--%s'; did you mean '--%s'?", name, nearest.best);
}

static int read_flag(struct args *args, const char *word, const char **value)
{
	const bool is_long = word[1] == '-';
	const size_t size = is_long ? strcspn(word, "=") : 2;
	const struct flag *flag = find_flag(args->command, word, size);

	*value = word[size] ? word + size + is_long : NULL;
	if (*value && !flag->value && !flag->is_switch)
		fail_usage("--%s takes no value", flag->name);
	if (!*value && flag->value) {
		if (!*args->rest)
			fail_usage("--%s needs a value: %s", flag->name, flag->value);
		*value = *args->rest++;
	}
	return flag->id;
}

int args_next(struct args *args, const char **value)
{
	if (!args->flags_ended && *args->rest && !strcmp(*args->rest, "--")) {
		args->flags_ended = true;
		args->rest++;
	}
	*value = *args->rest;
	if (!*value)
		return ARG_END;

	const char *word = *args->rest++;

	if (args->flags_ended || word[0] != '-' || !word[1])
		return ARG_OPERAND;
	if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
		command_print_help(args->command);
		exit(EXIT_DONE);
	}
	return read_flag(args, word, value);
}
