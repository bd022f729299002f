/* The run cut into periods, each with its sums, so that those of any window take only a little
 * reading at its two ends. */
#ifndef LUGE_CLI_VIEW_PERIODS_H
#define LUGE_CLI_VIEW_PERIODS_H

#include "cli/view/sweep.h"
#include "cli/view/window.h"
#include "reader/queries/stats.h"

struct pause {
	uint64_t ns;
	uint64_t length_ns;
	uint64_t earlier_ns; /* the sum of the lengths before it in the list */
};

struct periods {
	struct input *input;
	const struct stats *stats;
	struct pool *pool;
	struct tree_builder paths;
	struct sums sums; /* the result of the latest question */

	/* Period p lasts from cuts[p] to just before cuts[p + 1]; the first is 0, the last
	 * UINT64_MAX. */
	uint64_t *cuts;
	size_t count;
	/* Encoded sums: [count + p] of period p. Any other [n] stands for [2n] and [2n + 1]
	 * together, and may be left empty. */
	struct buffer *nodes;
	size_t bytes;
	/* Calls that are in no period's function sums, since they began in one and ended in
	 * another.
	 */
	struct timed_call *crossing;
	size_t crossing_count;
	size_t crossing_capacity;
	struct pause *pauses; /* by thread, then in order of time */
	size_t pause_count;
	size_t pause_capacity;
	size_t *first_pauses; /* by thread, and one more */

	/* False if what a call counts for depends on all of the window: one that is resumed, or one
	 * that the window may cut to less than --min-duration. */
	bool add_up;
	bool has_resumed;
};

/* Reads all that the input selects, which is no profile. `periods` must not move afterwards. */
void periods_build(struct periods *periods, struct input *input, const struct stats *stats,
		   struct pool *pool);

void periods_free(struct periods *periods);

/* Adds what the node stands for to `sums`. */
void periods_add_node(struct periods *periods, size_t node);

/* The period that holds that time. */
size_t period_at(const struct periods *periods, uint64_t ns);

#endif
