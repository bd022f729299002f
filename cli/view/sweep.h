/* Adds a thread's calls to sums in order of time, so that the sums can be cut off at any instant.
 */
#ifndef LUGE_CLI_VIEW_SWEEP_H
#define LUGE_CLI_VIEW_SWEEP_H

#include "cli/input/input.h"
#include "cli/view/sums.h"
#include "reader/queries/tree.h"

struct sweep {
	struct sums *sums;
	struct tree_builder *paths; /* numbers them; its own figures stay 0 */
	/* Whether a call that is left may be resumed. If not, each slice counts as a call. */
	bool joins_slices;

	/* The period that `sums` are for, which `until_ns` is no part of. */
	uint64_t since_ns;
	uint64_t until_ns;
	/* These may be NULL. The first is called at `until_ns` and moves it on; without it, the
	 * rest is ignored. The second takes the calls that began before `since_ns`, in place of
	 * `sums`. */
	void (*next_period)(struct sweep *sweep);
	void (*crossing)(struct sweep *sweep, const struct timed_call *call);
	void (*pause)(struct sweep *sweep, const struct trace_point *pause);
	void *context;

	bool has_resumed; /* it has met a call that was resumed */
	uint32_t thread;
	uint64_t now_ns;
};

void sweep_thread(struct sweep *sweep, struct input *input, size_t thread);

#endif
