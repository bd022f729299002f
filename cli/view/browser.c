#include "cli/view/browser.h"

#include "cli/core/program.h"
#include "cli/view/desktop.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS has it in no header */

/* In a session of its own and away from the terminal, so that it outlives both this command and
 * its window, and writes in neither. */
static bool start_detached(char *program, char *argument)
{
	char *const command[] = { program, argument, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
		posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

	const int error = posix_spawn(&child, program, &actions, &attributes, command, environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return !error;
}

bool browser_open_address(char *address)
{
	const char *chosen = getenv("BROWSER");
	char *program = chosen && *chosen ? program_find(chosen) : NULL;

	if (!program && desktop_opener())
		program = program_find(desktop_opener());

	const bool started = program && start_detached(program, address);

	free(program);
	return started;
}

bool browser_open_file(const char *path)
{
	/* An absolute path cannot be taken for an option or an address. */
	char *page = realpath(path, NULL);
	struct stat status;
	const bool started = page && !stat(page, &status) && S_ISREG(status.st_mode) &&
			     browser_open_address(page);

	free(page);
	return started;
}
