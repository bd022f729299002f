#include "cli/record/process_state.h"

#include "cli/core/memory.h"

#include <libproc.h>

/* The command does not ask here. It still says that it is waiting for an answer. */
bool process_is_stopped(pid_t pid)
{
	(void)pid;
	return false;
}

void process_add_binaries(pid_t pid, struct words *paths)
{
	char path[PROC_PIDPATHINFO_MAXSIZE];

	if (proc_pidpath(pid, path, sizeof path) > 0)
		words_add(paths, format_text("%s", path));
}
