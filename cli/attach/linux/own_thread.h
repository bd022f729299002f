/* A thread of luge's own in another process. It holds no lock and nobody waits for it, so it may
 * call anything. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_OWN_THREAD_H
#define LUGE_CLI_ATTACH_LINUX_OWN_THREAD_H

#include "cli/attach/linux/loan.h"

/* Borrows a thread of the program for one call of pthread_create, and gives the loan of the new
 * one. That ends by itself after loan_end(), or if the tracer dies. */
struct loan *own_thread_start(const struct target *target);

#endif
