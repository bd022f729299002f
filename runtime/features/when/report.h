/* Puts slow calls in the file. The recording must be acquired, but for the two jobs for the side
 * stack, which see to that themselves. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_REPORT_H
#define LUGE_RUNTIME_FEATURES_WHEN_REPORT_H

#include "runtime/base/side_stack.h"
#include "runtime/features/when/watch.h"

enum luge_outcome {
	LUGE_RETURNED,
	LUGE_UNWOUND,
	LUGE_RUNNING_STILL,
	LUGE_VANISHED, /* it ended unseen, at some time: any report of it is taken back */
};

struct luge_report {
	struct luge_recording *recording;
	struct luge_watched_call *call;
	enum luge_outcome outcome;
	uint64_t now;
};

/* Needs the lock of the thread's watch. */
void luge_report_call(const struct luge_report *report, const struct luge_thread *thread);

/* Takes a struct luge_report about one of the calling thread's. */
luge_side_work luge_report_own_call;

struct luge_sighting {
	struct luge_recording *recording;
	unsigned trigger;
};

/* Takes a struct luge_sighting. Gives the thread a record, and notes that the trigger has seen a
 * call. */
luge_side_work luge_report_sighting;

#endif
