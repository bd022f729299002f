/* `alloc`: records allocations and frees, while the active recording asks for them. */
#ifndef LUGE_RUNTIME_FEATURES_ALLOC_ALLOC_H
#define LUGE_RUNTIME_FEATURES_ALLOC_ALLOC_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_alloc_feature;

#endif
