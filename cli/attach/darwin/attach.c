#include "cli/attach/attach.h"

const char *process_attach(pid_t pid, int *channel)
{
	(void)pid;
	*channel = -1;
	return "on macOS it must take requests: start it with LUGE_OPTIONS=control, linked with "
	       "the runtime, or by 'luge record --control'";
}
