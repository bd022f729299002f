/* `when`: times the calls of the functions that it names, and has the history around a slow one
 * kept from being overwritten. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_WHEN_H
#define LUGE_RUNTIME_FEATURES_WHEN_WHEN_H

#include "runtime/base/side_stack.h"
#include "runtime/record/feature.h"
#include "runtime/registry/thread.h"

extern const struct luge_feature luge_when_feature;

/* Sled code. Gives the recording's sink an event of a function that `trigger` names. The rest of
 * the parameters are the sink's. */
void luge_when_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		     uint64_t argument, uint32_t *refused, unsigned trigger);

/* The rest is shared by this unit's two files. */

enum { LUGE_WATCHED_CALLS = 128 };

/* Each thread has a table of these, for its open calls. They are found by stack position and not
 * kept as a stack, so coroutines and longjmp confuse nothing. */
struct luge_watched_call {
	uint64_t entered; /* 0 in a free place */
	uint32_t position;
	uint32_t id;
};

/* For one recording. Times are in ticks. */
struct luge_triggers {
	uint64_t thresholds[LUGE_MAX_TRIGGERS + 1]; /* by trigger, from 1 */
	/* The rate limit allows a burst of slow calls, and earns one back in each interval. */
	uint64_t interval;
	_Atomic uint64_t earned_back_at; /* when the whole burst is available again */
};

struct luge_when {
	struct luge_thread_key calls;
	struct luge_triggers triggers[LUGE_SLOTS];
};

extern struct luge_when luge_when __attribute__((visibility("hidden")));

/* Takes a uint64_t time. Has every thread keep what its ring holds from then until now. */
luge_side_work luge_when_keep_history;

#endif
