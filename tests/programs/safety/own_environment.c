/* Runs itself again with an environment of its own: the arguments after the scenario's name. */
#include "scenario.h"

#include <spawn.h>

LEAF(in_child)

SCENARIO(child)
{
	call(in_child, 1);
	for (char **variable = environ; *variable; variable++)
		dprintf(1, "variable %s\n", *variable);
}

/* A word without "=" stands for that variable as it is now. */
UNTRACED static char **environment(void)
{
	for (char **word = arguments; *word; word++) {
		char *value = getenv(*word);

		if (value)
			*word = value - strlen(*word) - 1;
	}
	return arguments;
}

UNTRACED static void twice(pid_t (*start)(char **words, char **variables))
{
	for (int i = 0; i < 2; i++)
		CHECK(!wait_for(start(command_for("child", NULL), environment())));
}

UNTRACED static pid_t by_spawn(char **words, char **variables)
{
	pid_t child;

	CHECK(!posix_spawn(&child, words[0], NULL, NULL, words, variables));
	return child;
}

UNTRACED static pid_t by_fork(char **words, char **variables)
{
	const pid_t child = fork();

	if (!child) {
		environ = variables;
		execvp(words[0], words);
		_exit(127);
	}
	return child;
}

UNTRACED static pid_t by_vfork(char **words, char **variables)
{
	/* NOLINTNEXTLINE(*insecureAPI.vfork,bugprone-unsafe-functions) */
	const pid_t child = vfork();

	if (!child) {
		execve(words[0], words, variables);
		_exit(127);
	}
	return child;
}

SCENARIO(spawn)
{
	twice(by_spawn);
}

SCENARIO(fork)
{
	twice(by_fork);
}

SCENARIO(vfork)
{
	twice(by_vfork);
}

SCENARIO(missing)
{
	CHECK(execve("/missing/program", arguments, arguments) == -1);
}

SCENARIO(shell)
{
	CHECK(!clearenv());
	/* NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor) */
	CHECK(WEXITSTATUS(system("exit 7")) == 7);
}
