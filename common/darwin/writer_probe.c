/* Darwin has no lock that would do: a mapping keeps none alive, and each kind makes flock() wait.
 * It has no pid namespaces either, so the pids in a file say who may be writing to it. */
#include "common/writer_probe.h"

void luge_trace_lock(int fd)
{
	(void)fd;
}

enum luge_lock_state luge_trace_lock_state(int fd)
{
	(void)fd;
	return LUGE_LOCK_UNKNOWN;
}

bool luge_inode_is_locked(ino_t inode)
{
	(void)inode;
	return false;
}

bool luge_process_may_map(pid_t pid, int fd)
{
	(void)pid;
	(void)fd;
	return true;
}
