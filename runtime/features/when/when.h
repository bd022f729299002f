/* `when`: times the calls of the functions that it names, and has the history around a slow one
 * kept from being overwritten. timing.h takes the events. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_WHEN_H
#define LUGE_RUNTIME_FEATURES_WHEN_WHEN_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_when_feature;

#endif
