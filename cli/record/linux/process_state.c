#include "cli/record/process_state.h"

#include "cli/attach/linux/proc.h"
#include "cli/core/memory.h"
#include "common/path.h"
#include "common/same_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool process_is_stopped(pid_t pid)
{
	struct thread_ids threads = { 0 };
	bool is_stopped = false;

	proc_list_threads(pid, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		const char state = *proc_status(threads.items[i], "State");

		if (!state || state == 'X' || state == 'Z')
			continue;
		is_stopped = state == 'T' || state == 't';
		if (!is_stopped)
			break;
	}
	free(threads.items);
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
