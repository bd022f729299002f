/* The options of a recording, as flags. */
#include "cli/core/message.h"
#include "cli/record/record.h"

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

bool record_take_flag(struct luge_options *options, int id, const char *value)
{
	char problem[LUGE_PROBLEM_SIZE];

	if (id < RECORD_FLAG_FIRST || id >= RECORD_FLAG_FIRST + LUGE_OPTION_PUBLIC_COUNT)
		return false;
	if (!luge_options_set(options, (enum luge_option_id)(id - RECORD_FLAG_FIRST), value,
			      problem))
		fail_usage("%s", problem);
	return true;
}

void record_finish_flags(struct luge_options *options)
{
	char problem[LUGE_PROBLEM_SIZE];

	if (!luge_options_finish(options, problem))
		fail_usage("%s", problem);
}
