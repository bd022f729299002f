/* `profile`: events go to the thread's call tree, whose nodes are mapped from the trace file. */
#ifndef LUGE_RUNTIME_FEATURES_PROFILE_PROFILE_H
#define LUGE_RUNTIME_FEATURES_PROFILE_PROFILE_H

#include "runtime/base/signal_queue.h"
#include "runtime/features/budget/budget.h"
#include "runtime/record/feature.h"
#include "runtime/record/writer.h"
#include "runtime/store/calltree.h"

extern const struct luge_feature luge_profile_feature;

/* The rest is shared by this unit's two files. */

/* One thread's, for one recording. It is valid while its writer is set up for that recording. */
struct luge_profile {
	struct luge_calltree tree; /* first, so that the tree's callbacks can find the rest */
	struct luge_signal_queue queue;
	struct luge_writer *writer;
	struct luge_profile_chunk *first_part;
	uint8_t *spare; /* what is left of the region that was taken last */
	size_t spare_size;
	size_t mapped; /* bytes in all parts */
	struct luge_backoff backoffs[LUGE_CALLTREE_NEEDS];
	struct luge_call_count calls_ended; /* for the budget */
	uint64_t suspended_ticks;           /* the recording's, as of the thread's generation */
};

/* An item of the queue. */
struct luge_profile_event {
	uint64_t ticks; /* 0 if it has read no clock */
	uint32_t tag;
	uint32_t position;
};

extern struct luge_thread_key luge_profile_key __attribute__((visibility("hidden")));

/* For the threads that there was no memory to keep a record of. */
extern struct luge_backoff luge_profile_newcomers __attribute__((visibility("hidden")));

static inline struct luge_profile *luge_profile_of(const struct luge_thread *thread,
						   const struct luge_recording *recording)
{
	return (struct luge_profile *)luge_thread_state(thread, luge_profile_key) + recording->slot;
}

/* Sled code. Adds the events that signal handlers have queued. */
void luge_profile_catch_up(struct luge_profile *profile);

/* The rest of an exit under a budget, once the tree has stepped. It takes the queue's mark off. */
void luge_profile_finish_exit(struct luge_profile *profile, uint32_t id, uint64_t ticks);

/* Sled code: the sink, and the tree's two callbacks. */
extern const struct luge_sink luge_profile_sink;
void luge_profile_grow(struct luge_calltree *tree, enum luge_calltree_need need);
void luge_profile_count_call(struct luge_calltree *tree, uint32_t id, uint64_t ticks);

/* Takes a recording. Readies the calling thread's profile for it. */
luge_side_work luge_profile_attach;

struct luge_profile_growth {
	struct luge_profile *profile;
	enum luge_calltree_need need;
};

/* Takes a struct luge_profile_growth. */
luge_side_work luge_profile_make_room;

struct luge_profile_draining {
	struct luge_profile *profile;
	unsigned lost;
};

/* Takes a struct luge_profile_draining. Adds the queued events to the tree, and clears the queue's
 * mark. */
luge_side_work luge_profile_drain;

#endif
