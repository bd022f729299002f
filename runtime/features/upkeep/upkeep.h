/* Keeps what the file says about the process true: that it went by _exit or exec and did not die,
 * and the names that a full disk had refused. */
#ifndef LUGE_RUNTIME_FEATURES_UPKEEP_UPKEEP_H
#define LUGE_RUNTIME_FEATURES_UPKEEP_UPKEEP_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_upkeep_feature;

#endif
