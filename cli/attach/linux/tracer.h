/* The tracer is a short-lived child of the command that does all the work with ptrace. It has a
 * session of its own, so whatever ends or stops the command, the tracer finishes what it began. */
#ifndef LUGE_CLI_ATTACH_LINUX_TRACER_H
#define LUGE_CLI_ATTACH_LINUX_TRACER_H

#define OR_USE_CONTROL "or start it with LUGE_OPTIONS=control and the runtime"

/* Runs `job` in a tracer. The job returns a descriptor, which arrives in `*fd`, or -1. Returns
 * NULL, or why it failed. */
const char *tracer_run(int (*job)(void *context), void *context, int *fd);

/* The rest is for the job. */

/* Ends the tracer. The kernel then lets go of every thread that it holds. */
__attribute__((format(printf, 1, 2))) _Noreturn void tracer_fail(const char *format, ...);

/* The job fails for this reason, a constant, unless it calls this again within some seconds. NULL
 * sets no limit. */
void tracer_limit_time(const char *reason);

#endif
