/* The options of a recording, as flags. */
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/record/record.h"
#include "common/typography.h"

#include <stdlib.h>
#include <string.h>

struct flag record_flags[LUGE_OPTION_PUBLIC_COUNT + 1];

__attribute__((constructor)) static void make_flags(void)
{
	static char names[LUGE_OPTION_PUBLIC_COUNT][16];

	for (int id = 0; id < LUGE_OPTION_PUBLIC_COUNT; id++) {
		const struct luge_option *option = &luge_option_table[id];

		for (size_t i = 0; option->name[i] && i < sizeof names[id] - 1; i++)
			names[id][i] = (char)(option->name[i] == '_' ? '-' : option->name[i]);
		record_flags[id] = (struct flag){ .id = RECORD_FLAG_FIRST + id,
						  .name = names[id],
						  .letter = option->letter,
						  .value = option->value,
						  .help = option->help,
						  .is_switch = !option->value };
	}
}

/* A copy without the pair of quotes that stays around a value if it is curly, or came out of a
 * variable. */
static char *unquote(const char *value)
{
	const struct luge_quote open = luge_quote_at(value);
	const char *first = value + open.size;

	for (const char *at = first; open.size && *at; at++) {
		const struct luge_quote close = luge_quote_at(at);

		if (close.size && close.kind == open.kind && !*luge_skip_spaces(at + close.size))
			return format_text("%.*s", (int)(at - first), first);
	}
	return format_text("%s", value);
}

bool record_take_flag(struct luge_options *options, struct words *captures, int id,
		      const char *value)
{
	char problem[LUGE_PROBLEM_SIZE];

	if (id < RECORD_FLAG_FIRST || id >= RECORD_FLAG_FIRST + LUGE_OPTION_PUBLIC_COUNT)
		return false;

	const enum luge_option_id option = (enum luge_option_id)(id - RECORD_FLAG_FIRST);
	char *bare = value ? unquote(value) : NULL;

	if (option == LUGE_OPTION_CAPTURE && bare) {
		words_add(captures, bare);
		return true;
	}
	if (!luge_options_set(options, option, bare, problem))
		args_refuse(problem);
	else if (bare && luge_options_value_holds_option(bare))
		remark("all of '%s' is the value of --%s; another option needs a word of its own",
		       bare, record_flags[option].name);
	free(bare);
	return true;
}

void record_take_module(struct luge_options *options, const char *value)
{
	char problem[LUGE_PROBLEM_SIZE];
	char *bare = unquote(value);

	if (strcmp(LUGE_HOST_OS, "linux") != 0)
		fail("--module works only on Linux: here, build with 'luge cc'");
	if (!luge_options_set(options, LUGE_OPTION_MODULE, bare, problem))
		args_refuse(problem);
	free(bare);
}

void record_finish_flags(struct luge_options *options)
{
	char problem[LUGE_PROBLEM_SIZE];

	if (!luge_options_finish(options, problem))
		fail_usage("%s", problem);
}
