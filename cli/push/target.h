/* A store, as a push sees it. */
#ifndef LUGE_CLI_PUSH_TARGET_H
#define LUGE_CLI_PUSH_TARGET_H

#include "cli/push/outbox.h"
#include "cli/push/window.h"

struct target {
	struct connection *connection; /* which has the problem, after a failure */
	bool takes_slow_calls;
	struct outbox outbox;
	uint64_t sent_windows;
	uint64_t sent_slow_calls;
	bool has_dropped; /* and said so */

	/* At the start, and after each failure. */
	enum outcome (*prepare)(struct target *target);
	/* Fills a new ledger with what was last sent of its source, if anything was. Needs an empty
	 * outbox. `started_ns` is the start of the run. */
	enum outcome (*recall)(struct target *target, struct ledger *ledger, uint64_t started_ns);
	/* Puts in the outbox whatever the window calls for. */
	void (*pack)(struct target *target, const struct window *window);
	/* After OUTCOME_DONE the parcel is settled. After any other it is safe to try it again. */
	enum outcome (*deliver)(struct target *target, const struct parcel *parcel);
	void (*destroy)(struct target *target);
};

/* How long a store may be silent. */
enum { PUSH_PATIENCE_S = 60 };

#endif
