/* Weighs what tracing has cost against the time that the program has worked. If that breaks the
 * budget it picks functions to be made coarse, and condemns those for which that is too little. The
 * traced threads do this themselves, so it happens in time however many they are and however
 * briefly their process lives. It changes no code: throttle.h does.
 *
 * All is async-signal-safe, and takes the active recording, which has a budget. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_REVIEW_H
#define LUGE_RUNTIME_FEATURES_BUDGET_REVIEW_H

#include "runtime/record/recording.h"

enum luge_occasion {
	LUGE_REVIEW_COUNTED, /* a thread has added to the meter */
	LUGE_REVIEW_TIMED,   /* some time has passed */
	LUGE_REVIEW_LAST,    /* the process is ending */
};

/* Does nothing if there is too little to go by, or if another thread is at it. Its work is in
 * proportion to the functions that ran. Returns whether it has picked any. */
bool luge_review(struct luge_recording *recording, enum luge_occasion occasion);

bool luge_review_is_under_way(void);

/* For a recording that is starting. Needs the runtime lock. */
void luge_review_prepare(const struct luge_recording *recording);

/* Whether the latest review found the process well under the budget. It says so once for each. */
bool luge_review_take_room(void);

/* These two leave all that came before out of the next review: as the recording has become the
 * active one, and in the child of a fork. Both must be guarded. */
void luge_review_restart(const struct luge_recording *recording);
void luge_review_forked(const struct luge_recording *recording);

#endif
