/* A window as a pprof profile, within Pyroscope's default limits. */
#ifndef LUGE_CLI_PUSH_PYROSCOPE_BODY_H
#define LUGE_CLI_PUSH_PYROSCOPE_BODY_H

#include "cli/push/window.h"

/* Appends what the paths have gained in the window, or nothing if that is no time at all. Returns
 * how many of them had to give their time to their callers. Once for each window. */
size_t pyroscope_body(struct buffer *body, const struct window *window, uint64_t from_ns,
		      uint64_t until_ns);

#endif
