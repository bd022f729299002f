/* Carries out verdicts, this process's and the run's: unpatches functions, patches them again when
 * their time is up, and notes each switch in the trace. All takes a recording that has a budget,
 * and needs the runtime lock unless it says otherwise. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_THROTTLE_H
#define LUGE_RUNTIME_FEATURES_BUDGET_THROTTLE_H

#include "runtime/record/recording.h"

/* These two are async-signal-safe, and need no lock. The first is for a review that has picked
 * something. The second says whether luge_throttle() may have anything to do. */
void luge_throttle_expect(const struct luge_recording *recording);
bool luge_throttle_is_due(const struct luge_recording *recording);

/* Unpatches what has been condemned since the last call, and has coarsen.h do its part. */
void luge_throttle(struct luge_recording *recording);

/* For a recording that is starting, with the modules held: what the run has condemned is never
 * patched. */
void luge_throttle_start(struct luge_recording *recording);

/* The module is new or has come back, and is about to be patched afresh. */
void luge_throttle_add_module(const struct luge_recording *recording, struct luge_module *module);

/* Patches the functions whose verdicts have run out. */
void luge_throttle_retry(struct luge_recording *recording);

/* In the child of a fork: notes as its own switches what it has inherited. */
void luge_throttle_note_inherited(struct luge_recording *recording);

#endif
