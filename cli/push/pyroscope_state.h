/* Pyroscope cannot be asked what it has. So the ledger of each source's last window is kept in a
 * file, under $XDG_STATE_HOME. Each function ends the program on a failure. */
#ifndef LUGE_CLI_PUSH_PYROSCOPE_STATE_H
#define LUGE_CLI_PUSH_PYROSCOPE_STATE_H

#include "cli/core/buffer.h"

#include <stdbool.h>

struct push_state {
	char *folder;
	int descriptor;
	uint64_t store; /* the id of its URL */
};

/* Makes the folder, and removes the files in it that have not been used for 30 days. */
struct push_state push_state_open(const char *store);

/* Against other pushes, for reading a file and writing it as one step. */
void push_state_lock(const struct push_state *state, bool locks);

/* Empty if there is none. */
struct buffer push_state_read(const struct push_state *state, uint64_t source);

/* All or nothing, even if the machine fails. */
void push_state_write(const struct push_state *state, uint64_t source, const struct buffer *bytes);

void push_state_close(struct push_state *state);

#endif
