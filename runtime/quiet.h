/* A stretch of the runtime's own work, which the program must not notice and cannot interrupt: no
 * signal handler runs, no cancellation acts, errno is kept, and traced code that the runtime itself
 * calls, such as the program's own malloc, raises no event. Stretches nest. */
#ifndef LUGE_RUNTIME_QUIET_H
#define LUGE_RUNTIME_QUIET_H

#include "runtime/os.h"

struct luge_quiet {
	luge_signals signals;
	int saved_errno;
	int cancel_state;
	/* Put back at the end, as they are or as the work has changed them. */
	uint64_t cursor;
	uint32_t fast_epoch;
};

void luge_quiet_begin(struct luge_quiet *quiet);
void luge_quiet_end(struct luge_quiet *quiet);

/* The same, for a caller that blocks signals itself. */
void luge_quiet_mute(struct luge_quiet *quiet);
void luge_quiet_unmute(struct luge_quiet *quiet);

#endif
