/* Whether the kernel lets us debug a process, and if not, why. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_ACCESS_H
#define LUGE_CLI_ATTACH_LINUX_ACCESS_H

#include <sys/types.h>

/* Opens the memory of the process, which takes the same rights as ptrace and disturbs nothing.
 * Fails unless it is a running program that nobody else traces. */
int access_open_memory(pid_t pid);

/* Names the cause and the cure, after the kernel has refused us this thread with `error`. */
_Noreturn void access_fail(pid_t tid, int error);

#endif
