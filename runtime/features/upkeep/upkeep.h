/* Looks after the process's part of the file: says that it went by _exit or exec and did not die,
 * stores the names that a full disk had refused, and gives back idle rings. */
#ifndef LUGE_RUNTIME_FEATURES_UPKEEP_UPKEEP_H
#define LUGE_RUNTIME_FEATURES_UPKEEP_UPKEEP_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_upkeep_feature;

#endif
