#include "cli/attach/pause.h"

const char *process_pause(pid_t pid,
			  bool (*work)(const struct paused_thread *threads, size_t count,
				       void *context),
			  void *context)
{
	(void)pid;
	(void)work;
	(void)context;
	return "luge cannot pause a process on macOS: build the program with 'luge cc'";
}
