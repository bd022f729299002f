/* A window: what a source has done since its ledger was last brought up to date. */
#ifndef LUGE_CLI_PUSH_WINDOW_H
#define LUGE_CLI_PUSH_WINDOW_H

#include "cli/push/ledger.h"
#include "cli/push/sources.h"
#include "reader/queries/path_sums.h"

struct window {
	const struct trace *trace;
	const struct source *source;
	struct ledger *ledger;
	uint64_t since_ns; /* the end of the window before, or else 0 */
	bool has_news;
	struct path_sums *sums;
	/* These two are NULL without news, but for a profile that is just as the ledger has it. */
	uint64_t *ids;          /* of each node's path */
	uint64_t *function_ids; /* by function; 0 for one that is on no path */
};

/* Adds what is new to the ledger. A profile that is older than the ledger changes nothing. */
struct window window_read(struct walker *walker, const struct source *source,
			  struct ledger *ledger);

void window_free(struct window *window);

#endif
