#include "cli/record/process_state.h"

/* The command does not ask here. It still says that it is waiting for an answer. */
bool process_is_stopped(pid_t pid)
{
	(void)pid;
	return false;
}
