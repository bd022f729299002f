/* The names that runs with the same output, FILE, share among them:
 *
 *   FILE         the run that has been going longest, or else the last one
 *   FILE.old     the one before, if it ended well
 *   FILE.run-N   runs that began while another had FILE
 *   FILE.died-N  runs in which a process died
 *
 * A file that is being written keeps its name. Nothing here allocates. */
#ifndef LUGE_COMMON_TRACE_NAMES_H
#define LUGE_COMMON_TRACE_NAMES_H

#include <limits.h>
#include <stdbool.h>

#define LUGE_OLD_SUFFIX ".old"

/* An output's path must leave this much of PATH_MAX. */
enum { LUGE_SUFFIX_ROOM = 32 };

/* What became of a new file, and of the one that it took the place of. */
struct luge_naming {
	bool is_beside;                      /* it is a FILE.run-N */
	char displaced_to[LUGE_SUFFIX_ROOM]; /* the suffix that the former FILE got, if any */
};

/* Renames `fresh` to `path`, or to a FILE.run-N, which `path` then becomes. Returns 0 or -errno. */
int luge_trace_name(char path[PATH_MAX], const char *fresh, struct luge_naming *naming);

/* Removes the file if `path` still leads to `fd`, and gives the former FILE its name back. */
void luge_trace_unname(const char *path, int fd, const struct luge_naming *naming);

/* For a run that writes to `path`. If that is a FILE.run-N and nothing writes to FILE any more, the
 * run that has been going longest gets FILE as a second name. Returns whether to ask again. */
bool luge_trace_succeed(const char *path);

/* Calls `attempt` with each other name that a file once at `path` may have been moved to, until
 * that returns a descriptor. Returns it, or -1. */
int luge_trace_search(const char *path, int (*attempt)(const void *context, const char *path),
		      const void *context);

#endif
