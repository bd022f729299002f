#include "cli/record/process_state.h"

#include "cli/attach/linux/proc.h"
#include "cli/core/memory.h"
#include "cli/core/same_file.h"
#include "common/path.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The letter follows the thread's name, which is in brackets and may hold more of them. */
static char thread_state(pid_t pid, const char *tid)
{
	char text[128];

	snprintf(text, sizeof text, "/proc/%d/task/%.20s/stat", (int)pid, tid);

	FILE *file = fopen(text, "re");

	if (!file)
		return 'X';
	text[fread(text, 1, sizeof text - 1, file)] = '\0';
	fclose(file);

	const char *end = strrchr(text, ')');

	if (!end || !end[1])
		return 'X';
	return end[2];
}

bool process_is_stopped(pid_t pid)
{
	char path[32];
	bool is_stopped = false;

	snprintf(path, sizeof path, "/proc/%d/task", (int)pid);

	DIR *threads = opendir(path);

	if (!threads)
		return false;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		if (*entry->d_name == '.')
			continue;

		const char state = thread_state(pid, entry->d_name);

		if (state == 'X' || state == 'Z')
			continue;
		is_stopped = state == 'T' || state == 't';
		if (!is_stopped)
			break;
	}
	closedir(threads);
	return is_stopped;
}

/* The program under the name that it was started by, if that is a link beside it; else NULL. */
static char *linked_program(pid_t pid)
{
	char exe[32];
	char target[PATH_MAX] = "";

	snprintf(exe, sizeof exe, "/proc/%d/exe", (int)pid);
	if (readlink(exe, target, sizeof target - 1) < 0)
		return NULL;

	char *path = format_text("/proc/%d/root%.*s%s", (int)pid, (int)(base_name(target) - target),
				 target, proc_status(pid, "Name"));

	if (paths_lead_to_same_file(exe, path))
		return path;
	free(path);
	return NULL;
}

/* Through /proc, so that its mounts do not matter, nor whether its program has been deleted. */
void process_add_binaries(pid_t pid, struct words *paths)
{
	char *name = format_text("/proc/%d/maps", (int)pid);
	FILE *maps = fopen(name, "re");
	char *line = NULL;
	size_t capacity = 0;
	char *program = linked_program(pid);

	words_add(paths, program ? program : format_text("/proc/%d/exe", (int)pid));
	while (maps && getline(&line, &capacity, maps) > 0) {
		const char *path = strchr(line, '/');

		if (path && strstr(line, " r-xp "))
			words_add(paths, format_text("/proc/%d/root%.*s", (int)pid,
						     (int)strcspn(path, "\n"), path));
	}
	if (maps)
		fclose(maps);
	free(line);
	free(name);
}
