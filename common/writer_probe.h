/* What each OS can tell of who writes to a trace file. Nothing here allocates or waits. */
#ifndef LUGE_COMMON_WRITER_PROBE_H
#define LUGE_COMMON_WRITER_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

enum luge_lock_state {
	LUGE_LOCK_HELD,
	LUGE_LOCK_FREE,
	LUGE_LOCK_UNKNOWN, /* on this file system, a writer may be without its lock */
};

/* Marks the file as being written, for as long as any process has this opening of it as a
 * descriptor or a mapping. Any number of writers may, and flock() is not kept waiting by it. */
void luge_trace_lock(int fd);

/* Whether another opening of the file has that lock. */
enum luge_lock_state luge_trace_lock_state(int fd);

/* The same for a file that cannot be opened, such as another user's. False if the OS will not say.
 */
bool luge_inode_is_locked(ino_t inode);

/* Of a process that exists: false if it is known not to map the file. */
bool luge_process_may_map(pid_t pid, int fd);

#endif
