/* Takes the clock away from the functions that a review has picked, and gives it back when their
 * time is up. They lose no event. Each process does this for itself, and a child inherits it. Both
 * take a recording that has a budget, and need the runtime lock. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_COARSEN_H
#define LUGE_RUNTIME_FEATURES_BUDGET_COARSEN_H

#include "runtime/record/recording.h"

void luge_coarsen(struct luge_recording *recording);
void luge_coarsen_retry(struct luge_recording *recording);

#endif
