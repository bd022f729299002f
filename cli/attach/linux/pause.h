/* Holding every thread of another process still for a moment. No system call fails with EINTR for
 * it, but a blocking write that has moved some of its bytes is cut short. */
#ifndef LUGE_CLI_ATTACH_LINUX_PAUSE_H
#define LUGE_CLI_ATTACH_LINUX_PAUSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* `pc` is the next instruction to run. For a thread that waits in a system call it is the
 * instruction that makes the call, which is run again unless a signal ends the wait. A thread in a
 * signal handler has further places to return to, in the frames on its stack. */
struct paused_thread {
	pid_t tid;
	uint64_t pc, sp;
};

/* Stops every thread, calls `work`, and lets them go on. If `work` returns false they run for a
 * moment and it is called again, for a few seconds at most. It runs in a child that outlives a
 * killed command, so it reports through its result or shared memory. Returns NULL, or why it
 * failed. */
const char *process_pause(pid_t pid,
			  bool (*work)(const struct paused_thread *threads, size_t count,
				       void *context),
			  void *context);

#endif
