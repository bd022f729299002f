#include "cli/core/alias.h"

#include "cli/core/memory.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Others may follow the links, as a process must that has changed its user. */
enum { FOLDER_MODE = 0755 };

/* Whether only this user and root can replace what this user puts into it. */
static bool is_safe_folder(const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISDIR(status.st_mode) &&
	       (!status.st_uid || status.st_uid == geteuid()) &&
	       (!(status.st_mode & (S_IWGRP | S_IWOTH)) || status.st_mode & S_ISVTX);
}

/* The same of every folder on the way. `path` is absolute. */
static bool is_safe_path(const char *path)
{
	char *part = format_text("%s", path);
	bool is_safe = is_safe_folder("/");

	for (; is_safe && *part; *strrchr(part, '/') = '\0')
		is_safe = is_safe_folder(part);
	free(part);
	return is_safe;
}

static bool is_own_link(const char *path, const char *target)
{
	char found[PATH_MAX] = "";
	struct stat status;

	return !lstat(path, &status) && status.st_uid == geteuid() &&
	       readlink(path, found, sizeof found - 1) > 0 && !strcmp(found, target);
}

/* Links are numbered, and the first that leads to `target` is used again. */
static char *link_in(const char *folder, const char *target)
{
	struct stat status;

	for (unsigned number = 1;; number++) {
		char *path = format_text("%s/%u", folder, number);

		if (!symlink(target, path) || is_own_link(path, target))
			return path;

		const bool is_taken = !lstat(path, &status);

		free(path);
		if (!is_taken)
			return NULL;
	}
}

/* Anyone can take a name in a folder such as /tmp. A random one then does instead. */
static char *link_under(const char *base, const char *target)
{
	char *folder = format_text("%s/luge-links-%ju", base, (uintmax_t)geteuid());

	if (!mkdir(folder, FOLDER_MODE)) {
		chmod(folder, FOLDER_MODE);
	} else if (!is_safe_folder(folder)) {
		free(folder);
		folder = format_text("%s/luge-links-XXXXXX", base);
		if (mkdtemp(folder))
			chmod(folder, FOLDER_MODE);
	}

	char *alias = is_safe_folder(folder) ? link_in(folder, target) : NULL;

	free(folder);
	return alias;
}

static char *try_base(const char *unresolved, const char *target, const char *barred)
{
	char *base = unresolved && *unresolved == '/' ? realpath(unresolved, NULL) : NULL;
	char *alias = base && !strpbrk(base, barred) && is_safe_path(base)
			      ? link_under(base, target)
			      : NULL;

	free(base);
	return alias;
}

/* Temporary folders come last: once one has been cleaned, another user could make the path anew
 * while a program still has it in its environment. Only root can write in /run, and its home is
 * closed to the users that its programs become. */
char *alias_without(const char *folder, const char *barred, enum alias_life life)
{
	if (!strpbrk(folder, barred))
		return format_text("%s", folder);

	const bool may_pass = life == ALIAS_UNTIL_REBOOT;
	const char *home = getenv("HOME");
	char *cache = home ? format_text("%s/.cache", home) : NULL;
	const char *const bases[] = {
		may_pass ? "/run" : NULL,           getenv("XDG_CACHE_HOME"), cache,
		may_pass ? getenv("TMPDIR") : NULL, may_pass ? "/tmp" : NULL,
	};
	char *alias = NULL;

	if (cache && is_safe_folder(home))
		mkdir(cache, 0700);
	for (size_t i = 0; !alias && i < sizeof bases / sizeof *bases; i++)
		alias = try_base(bases[i], folder, barred);
	free(cache);
	return alias;
}
