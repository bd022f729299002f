/* A program that installs a seccomp filter on itself. Just before the filter goes in, the runtime
 * gives up whatever takes a system call that the filter might refuse, and says so. It never changes
 * the filter, and leaves no thread of its own outside a filter that would hinder that thread. */
#ifndef LUGE_RUNTIME_PROCESS_LINUX_SANDBOX_H
#define LUGE_RUNTIME_PROCESS_LINUX_SANDBOX_H

#include "runtime/port/os.h"

/* Set the first two fields, and leave the rest zero. */
struct luge_sandbox {
	long number; /* SYS_prctl or SYS_seccomp */
	long arguments[3];

	unsigned refused; /* enum luge_calls */
	bool is_in_vfork_child;
	bool began_estimating;
	struct luge_refusals early;
	struct luge_refusals late;
	char **setting; /* the slot of LUGE_OPTIONS, if that has been emptied */
	char *former_setting;
};

/* These enclose any call of either kind, and leave errno alone. */
void luge_sandbox_prepare(struct luge_sandbox *sandbox);
void luge_sandbox_conclude(const struct luge_sandbox *sandbox, long result);

#endif
