/* Running other programs: Mach-O ones through the loader again, and Linux ones as they are. */
#include "shim.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_WORDS = 64 };

static bool is_macho(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint32_t magic = 0;

	if (fd < 0)
		return false;

	const bool has_magic = read(fd, &magic, sizeof magic) == sizeof magic;

	close(fd);
	return has_magic && magic == 0xfeedfacf;
}

SHIM(long, execvp, char *path, char **arguments)
{
	char loader[PATH_MAX] = { 0 };
	char *words[MOST_WORDS] = { getenv("LOADER_EMULATOR"), loader, path };

	if (!is_macho(path))
		return checked(execvp(path, arguments));
	if (readlink("/proc/self/exe", loader, sizeof loader - 1) < 0)
		die("cannot find the loader");
	for (size_t i = 1; arguments[i] && i + 3 < MOST_WORDS; i++)
		words[i + 2] = arguments[i];

	char **command = words[0] ? words : words + 1;

	return checked(execv(command[0], command));
}

/* Darwin's file actions are a pointer. */
SHIM(int, posix_spawn_file_actions_init, posix_spawn_file_actions_t **actions)
{
	*actions = malloc(sizeof **actions);
	return *actions ? posix_spawn_file_actions_init(*actions) : ENOMEM;
}

SHIM(int, posix_spawn_file_actions_destroy, posix_spawn_file_actions_t **actions)
{
	posix_spawn_file_actions_destroy(*actions);
	free(*actions);
	return 0;
}

SHIM(int, posix_spawn_file_actions_adddup2, posix_spawn_file_actions_t **actions, int from, int to)
{
	return posix_spawn_file_actions_adddup2(*actions, from, to);
}

SHIM(int, posix_spawn_file_actions_addopen, posix_spawn_file_actions_t **actions, int fd,
     const char *path, int flags)
{
	if (flags != O_RDONLY)
		die("a child's file can be opened only for reading");
	return posix_spawn_file_actions_addopen(*actions, fd, path, flags, 0);
}

SHIM(int, posix_spawnp, pid_t *child, const char *path, posix_spawn_file_actions_t **actions,
     const void *attributes, char **arguments, char **environment)
{
	if (attributes || is_macho(path))
		die("posix_spawnp is shimmed only for Linux programs, without attributes");
	return error_to_darwin(
		posix_spawnp(child, path, actions ? *actions : NULL, NULL, arguments, environment));
}
