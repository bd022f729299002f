#include "cli/view/browser.h"

#include "cli/core/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a session of its own and away from the terminal, so that it outlives both this command and
 * its window, and writes in neither. */
static bool start_detached(const char *program, const char *argument)
{
	const pid_t child = fork();

	if (child)
		return child > 0;

	const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int descriptor = 0; nothing >= 0 && descriptor <= STDERR_FILENO; descriptor++)
		dup2(nothing, descriptor);
	setsid();
	execl(program, program, argument, (char *)NULL);
	_exit(127);
}

bool browser_open(const char *path)
{
	const char *chosen = getenv("BROWSER");
	/* An absolute path cannot be taken for an option or an address. */
	char *page = realpath(path, NULL);
	char *program = chosen && *chosen ? program_find(chosen) : NULL;
	struct stat status;

	if (!program && desktop_opener())
		program = program_find(desktop_opener());

	const bool started = program && program_is_runnable(program) && page &&
			     !stat(page, &status) && S_ISREG(status.st_mode) &&
			     start_detached(program, page);

	free(program);
	free(page);
	return started;
}
