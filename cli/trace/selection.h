/* Which traces a command reads, and which part of them: the flags that all reading commands share.
 *
 *	struct selection selection = { 0 };
 *	while ((id = args_next(args, &value)))
 *		if (!selection_take(&selection, id, value))
 *			... one of the command's own flags ...
 *	struct trace *trace = trace_open(&selection);
 */
#ifndef LUGE_CLI_TRACE_SELECTION_H
#define LUGE_CLI_TRACE_SELECTION_H

#include "cli/core/args.h"
#include "cli/core/words.h"

#include <stddef.h>
#include <stdint.h>

/* All zero selects everything in luge.trace. The words are borrowed. */
struct selection {
	struct words files;
	struct words threads;   /* ids, or globs on names */
	struct words processes; /* likewise */
	struct words functions; /* globs: calls of these are kept, with all that they call */
	uint64_t from_ns;
	uint64_t to_ns;           /* 0 for no limit */
	uint64_t min_duration_ns; /* the time of shorter calls goes to their callers */
	const char *binary;
};

/* For a command's `flags`. Their ids are 1000 and up. */
extern const struct flag selection_flags[];

/* Takes what args_next() returned if it is one of those flags, or an operand, which names a file.
 */
bool selection_take(struct selection *selection, int id, const char *value);

/* Whether anything is left out. */
bool selection_narrows(const struct selection *selection);

void selection_free(struct selection *selection);

#endif
