/* Making a trace file, for the runtime and for `luge record`. Nothing here allocates. */
#ifndef LUGE_COMMON_NEW_TRACE_H
#define LUGE_COMMON_NEW_TRACE_H

#include "common/options.h"
#include "common/trace_names.h"

#include <limits.h>
#include <sys/types.h>

struct luge_new_trace {
	int fd; /* closed on exec; while it is open, the file counts as being written */
	uint64_t run_id;
	struct luge_naming naming;
	char path[PATH_MAX]; /* absolute, with %p and %h filled in */
};

/* Makes a private file that holds a header and no clock yet, and gives it the output's name or one
 * beside that: see trace_names.h. No link is followed but the user's own and root's. Returns 0, or
 * -errno with the cause in `problem`. */
int luge_new_trace(struct luge_new_trace *trace, const char *pattern, pid_t pid,
		   char problem[LUGE_PROBLEM_SIZE]);

/* Removes the file, and gives the earlier one its name back. `fd` must still be open. */
void luge_new_trace_undo(const struct luge_new_trace *trace);

/* Never 0, and hard to guess. */
uint64_t luge_random_id(void);

/* Whether a file may grow to `size` without raising SIGXFSZ. */
bool luge_within_size_limit(uint64_t size);

#endif
