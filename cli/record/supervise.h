/* Supervises a traced command: passes signals on, and answers what its processes ask. */
#ifndef LUGE_CLI_RECORD_SUPERVISE_H
#define LUGE_CLI_RECORD_SUPERVISE_H

#include "cli/record/planner.h"

#include <stdint.h>
#include <sys/types.h>

/* What the processes of the run can have, if they show the key. */
struct offer {
	int listener; /* negative if there is none */
	uint64_t key;
	int file; /* the trace, for those that can no longer open it, as after dropping root */
	struct planner *planner;
};

/* fork(), with signals held back in the parent for supervise(), and untouched in the child. */
pid_t supervise_fork(void);

/* Passes on signals and serves requests until the child has ended. Returns its wait status. */
int supervise(pid_t child, const struct offer *offer);

#endif
