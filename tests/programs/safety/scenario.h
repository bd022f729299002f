/* The main() of a program that holds several scenarios: PROGRAM SCENARIO [ARGUMENT...]. */
#ifndef SAFETY_SCENARIO_H
#define SAFETY_SCENARIO_H

#include "check.h"

struct scenario {
	const char *name;
	void (*run)(void);
};

#define SCENARIO(name)                                                                            \
	UNTRACED static void scenario_##name(void);                                               \
	__attribute__((used, retain, section("scenarios"))) static struct scenario row_##name = { \
		#name, scenario_##name                                                            \
	};                                                                                        \
	static void scenario_##name(void)

extern struct scenario __start_scenarios[], __stop_scenarios[];

static char *program;
static char **arguments; /* those after the scenario's name */

/* The command that runs this program again. qemu cannot exec an arm64 file by itself. */
HELPER char **command_for(char *scenario, char *argument)
{
	static char *words[5];

	words[0] = getenv("LUGE_TEST_EMULATOR");
	words[1] = program;
	words[2] = scenario;
	words[3] = argument;
	return words[0] ? words : words + 1;
}

__attribute__((noreturn)) HELPER void become(char *scenario, char *argument)
{
	char **words = command_for(scenario, argument);

	execv(words[0], words);
	_exit(127);
}

/* NOLINTNEXTLINE(misc-definitions-in-headers): one file of each program includes this */
UNTRACED int main(int argc, char **argv)
{
	CHECK(argc > 1);
	program = argv[0];
	arguments = argv + 2;
	for (struct scenario *row = __start_scenarios; row != __stop_scenarios; row++) {
		if (!strcmp(row->name, argv[1])) {
			row->run();
			return 0;
		}
	}
	return 2;
}

#endif
