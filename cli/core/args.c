#include "cli/core/args.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "common/nearest.h"
#include "common/typography.h"
#include "common/units.h"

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

static bool has_refused;

void args_refuse(const char *problem)
{
	remark("%s", problem);
	has_refused = true;
}

/* The name in a word such as "--name=value". */
struct name {
	const char *text;
	size_t size;
	const char *value; /* NULL if the word has none */
};

static struct name name_in(const char *word)
{
	const char *text = luge_skip_dashes(luge_skip_spaces(word));
	const size_t size = strcspn(text, "=");

	return (struct name){ text, luge_trimmed_size(text, size),
			      text[size] ? text + size + 1 : NULL };
}

/* The flag at `index`, counting through all the command's tables, or NULL after the last. */
static const struct flag *flag_at(const struct command *command, size_t index)
{
	for (int table = 0; table < MAX_FLAG_TABLES && command->flags[table]; table++)
		for (const struct flag *flag = command->flags[table]; flag->name; flag++)
			if (!index--)
				return flag;
	return NULL;
}

/* A whole name counts for more than a letter, so "-only" is not "-o nly". */
static const struct flag *find_flag(const struct command *command, const char *word,
				    const char **value)
{
	const struct name name = name_in(word);
	const struct flag *flag;

	if (name.text == luge_skip_spaces(word))
		return NULL;
	for (size_t at = 0; (flag = flag_at(command, at)); at++) {
		if (luge_spells_name(name.text, name.size, flag->name)) {
			*value = name.value;
			return flag;
		}
	}
	for (size_t at = 0; *word == '-' && (flag = flag_at(command, at)); at++) {
		if (flag->letter && flag->letter == word[1]) {
			*value = word[2] ? word + 2 : NULL;
			return flag;
		}
	}
	return NULL;
}

/* Also skips the value that the flag which was meant would take. */
static void refuse_unknown(struct args *args, const char *word)
{
	const struct name name = name_in(word);
	char typed[64];
	struct luge_nearest nearest = { .typed = typed };
	const struct flag *meant = NULL;
	const struct flag *flag;

	snprintf(typed, sizeof typed, "%.*s", (int)name.size, name.text);
	for (size_t at = 0; (flag = flag_at(args->command, at)); at++) {
		luge_nearest_offer(&nearest, flag->name);
		if (nearest.best == flag->name)
			meant = flag;
	}
	has_refused = true;
	if (word[1] != '-' || !meant)
		remark("unknown option '%s'; see 'luge %s --help'", word, args->command->name);
	else if (strchr(typed, ' '))
		remark("'%s' is one word; give each option and value as a word of its own", word);
	else
		remark("unknown option '--%s'; did you mean '--%s'?", typed, meant->name);
	if (meant && meant->value && luge_nearest_is_close(&nearest) && !name.value &&
	    *args->rest && **args->rest != '-')
		args->rest++;
}

/* Whether `unit` is the second word of a quantity such as "50 ms", where the flag takes one. */
static bool is_unit(const struct flag *flag, const char *value, const char *unit)
{
	enum { LEAST_PLAUSIBLE_BYTES = 64 << 10 };
	const char *sign = strrchr(value, '>');
	const char *number = sign ? sign + 1 : value;
	char text[64];
	uint64_t alone = 0;
	uint64_t whole;

	if (!*unit || snprintf(text, sizeof text, "%s %s", number, unit) >= (int)sizeof text)
		return false;
	if (strstr(flag->value, "TIME"))
		return !luge_parse_time(number, &alone) && luge_parse_time(text, &whole);
	if (!strcmp(flag->value, "PERCENT"))
		return *unit == '%' && luge_parse_percent(text, &whole);
	/* After "--max-size 100000", "t" is cargo's test and no terabyte. */
	return !strcmp(flag->value, "SIZE") && luge_parse_size(number, &alone) &&
	       luge_parse_size(text, &whole) && luge_is_letter(*unit) &&
	       (alone < LEAST_PLAUSIBLE_BYTES || unit[1] || luge_lower(*unit) != *unit);
}

/* Returns false if the flag is refused. */
static bool read_value(struct args *args, const struct flag *flag, const char **value)
{
	if (*value && !flag->value && !flag->is_switch) {
		remark("--%s takes no value", flag->name);
		has_refused = true;
		return false;
	}
	if (!flag->value)
		return true;
	if (!*value) {
		if (!*args->rest)
			fail_usage("--%s needs a value: %s", flag->name, flag->value);
		*value = *args->rest++;
	}
	/* The joined value takes the place of its second word, and so lasts as the others do. */
	if (*args->rest && is_unit(flag, *value, *args->rest)) {
		*args->rest = format_text("%s %s", *value, *args->rest);
		*value = *args->rest++;
	}
	return true;
}

static bool flags_end_later(char **word)
{
	while (*word && strcmp(*word, "--") != 0)
		word++;
	return *word;
}

int args_next(struct args *args, const char **value)
{
	const char *word;

	while ((word = *args->rest)) {
		args->rest++;
		if (args->flags_ended)
			break;
		if (!strcmp(word, "--")) {
			args->flags_ended = true;
			continue;
		}
		if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
			command_print_help(args->command);
			exit(EXIT_DONE);
		}

		const struct flag *flag = find_flag(args->command, word, value);

		if (flag && read_value(args, flag, value))
			return flag->id;
		if (!flag && word[0] == '-' && word[1])
			refuse_unknown(args, word);
		else if (!flag && !(has_refused && flags_end_later(args->rest)))
			break;
	}
	/* What follows an operand may be another program's, so the search for slips ends here. */
	if (has_refused)
		exit(EXIT_USAGE);
	*value = word;
	return word ? ARG_OPERAND : ARG_END;
}
