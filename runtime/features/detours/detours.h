/* Traces images that have no sleds. The command analyses the file and makes a plan (common/plan.h).
 * The runtime maps that, and its stubs' sleds then switch as any others do. Only Linux has this. */
#ifndef LUGE_RUNTIME_FEATURES_DETOURS_DETOURS_H
#define LUGE_RUNTIME_FEATURES_DETOURS_DETOURS_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_detours_feature;

/* Takes over a channel to the command that a live recording is for, or with -1 closes it. Needs the
 * runtime lock. */
void luge_detours_set_live_planner(int channel);

#endif
