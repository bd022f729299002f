/* The list of the runtime's system calls, and what a seccomp filter leaves of them. */
#ifndef LUGE_RUNTIME_PORT_LINUX_SYSTEM_CALLS_H
#define LUGE_RUNTIME_PORT_LINUX_SYSTEM_CALLS_H

#include "runtime/port/calls.h"

#include <linux/filter.h>

struct luge_refused_calls {
	unsigned groups;   /* enum luge_calls, with those that need them */
	const char *first; /* the name of the most basic call that is refused, or NULL */
};

/* Only the groups in `wanted` are looked at. */
struct luge_refused_calls luge_system_calls_refused(const struct sock_fprog *filter,
						    unsigned wanted);

/* A filter for all threads is about to be installed. From now on none makes a call that the list
 * leaves out. The lock keeps it from one that is being made. */
void luge_expect_filter(void);

#endif
