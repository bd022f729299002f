/* Supervises a traced command: passes signals on, prefaults the trace, and lends it out. */
#ifndef LUGE_CLI_RECORD_SUPERVISE_H
#define LUGE_CLI_RECORD_SUPERVISE_H

#include <stdint.h>
#include <sys/types.h>

/* The trace file, for processes of the run that can no longer open it, as after dropping root. */
struct loan {
	int listener; /* negative if there is none */
	uint64_t key;
	int file;
};

/* fork(), with signals held back in the parent for supervise(), and untouched in the child. */
pid_t supervise_fork(void);

/* Passes on signals and lends the file until the child has ended. Returns its wait status. */
int supervise(pid_t child, const struct loan *loan);

#endif
