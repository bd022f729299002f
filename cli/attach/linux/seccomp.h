/* A seccomp filter may kill a process for any system call of luge's. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_SECCOMP_H
#define LUGE_CLI_ATTACH_LINUX_SECCOMP_H

#include <sys/types.h>

/* Fails unless the filters of every thread are known to allow all that attaching and recording
 * take. A thread that has any is stopped for a moment. */
void seccomp_check(pid_t pid);

#endif
