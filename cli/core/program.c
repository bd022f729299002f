#include "cli/core/program.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS has no header for it */

const struct words *program_folders(void)
{
	static struct words folders;
	static char *path;

	if (!path) {
		const char *setting = getenv("PATH");

		path = format_text("%s", setting ? setting : "/usr/bin:/bin");
		for (char *rest = path, *folder; (folder = strsep(&rest, ":"));)
			words_add(&folders, *folder ? folder : ".");
	}
	return &folders;
}

bool program_is_runnable(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

char *program_find(const char *name)
{
	if (strchr(name, '/'))
		return format_text("%s", name);
	for (char **folder = program_folders()->items; *folder; folder++) {
		char *path = format_text("%s/%s", *folder, name);

		if (program_is_runnable(path))
			return path;
		free(path);
	}
	return NULL;
}

char *program_read_to_end(int fd, size_t *size)
{
	char *text = NULL;
	size_t capacity = 0;

	for (*size = 0;;) {
		text = reserve(text, &capacity, *size + 4096, 1);

		const ssize_t count = read(fd, text + *size, capacity - *size - 1);

		if (count > 0)
			*size += count;
		else if (!count || errno != EINTR)
			return text;
	}
}

/* Returns 0 or an errno value. */
static int spawn_into(pid_t *child, char *const *command, enum program_capture what, int fd)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	if (what == CAPTURE_OUTPUT_AND_ERRORS)
		posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	const int error = posix_spawnp(child, command[0], &actions, NULL, command, environ);

	posix_spawn_file_actions_destroy(&actions);
	return error;
}

char *program_capture(char *const *command, enum program_capture what, int *status)
{
	int ends[2];
	pid_t child;
	size_t size;
	int how = 0;

	if (pipe(ends))
		return NULL;
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);

	/* Were SIGCHLD ignored, as a parent can leave it, there would be no status to wait for. */
	void (*const on_child)(int) = signal(SIGCHLD, SIG_DFL);
	const int error = spawn_into(&child, command, what, ends[1]);

	close(ends[1]);

	char *text = error ? NULL : program_read_to_end(ends[0], &size);

	close(ends[0]);
	while (!error && waitpid(child, &how, 0) < 0 && errno == EINTR)
		continue;
	signal(SIGCHLD, on_child);
	*status = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
	errno = error;
	return text;
}

void program_become(char *const *command)
{
	execvp(command[0], command);
	fail("cannot run %s: %s", command[0], strerror(errno));
}
