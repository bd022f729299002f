#include "cli/record/process_state.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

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
