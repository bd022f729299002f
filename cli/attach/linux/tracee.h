/* Stopping one thread of another process so that it does not notice. For a tracer (tracer.h).
 *
 * A thread counts as stopped only at the place in the kernel where signals are delivered. If it
 * were let go at the start of a system call, that call would be interrupted. */
#ifndef LUGE_CLI_ATTACH_LINUX_TRACEE_H
#define LUGE_CLI_ATTACH_LINUX_TRACEE_H

#include "cli/attach/linux/cpu.h"

enum tracee_state { TRACEE_GONE, TRACEE_STOPPING, TRACEE_STOPPED };

struct tracee {
	pid_t tid;
	enum tracee_state state;
	cpu_registers registers; /* once it has stopped */
};

/* Asks the thread to stop. Fails if the kernel refuses, unless the thread is gone. */
struct tracee tracee_seize(pid_t tid);

/* Has a thread that ptrace holds in any other way go on to such a stop. */
void tracee_stop_again(struct tracee *tracee);

/* Waits while it is stopping, until the monotonic clock reads `deadline_ns` at most. A system call
 * that the stop has interrupted is made again when the thread goes on. Returns whether it is
 * stopped. */
bool tracee_await(struct tracee *tracee, uint64_t deadline_ns);

/* Lets it go if it is stopped. It then counts as gone. */
void tracee_release(struct tracee *tracee);

#endif
