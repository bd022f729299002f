/* Turns the values of --capture, which may be parameters' names and paths, into the form that the
 * runtime takes. Any mistake ends the program. */
#ifndef LUGE_CLI_RECORD_CAPTURE_H
#define LUGE_CLI_RECORD_CAPTURE_H

#include "cli/core/words.h"
#include "common/options.h"

#include <sys/types.h>

/* `requests` are as the user wrote them, and `binaries` are where to look for their functions.
 * Returns what it has added to the options, as LUGE_OPTIONS would have it, for the caller to free;
 * and in `*has_changed` whether that differs from what was asked. */
char *capture_resolve(struct luge_options *options, const struct words *requests,
		      const struct words *binaries, bool *has_changed);

/* The same for a recording, which remarks on that form. Does nothing without requests. It looks in
 * `binaries`, and then in `program` and its libraries, or else in those of process `pid`. */
void capture_prepare(struct luge_options *options, const struct words *requests,
		     struct words *binaries, const char *program, pid_t pid);

#endif
