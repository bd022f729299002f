/* `libc`: the C library's calls that can block or take long are calls in the trace. */
#ifndef LUGE_RUNTIME_FEATURES_LIBC_LIBC_H
#define LUGE_RUNTIME_FEATURES_LIBC_LIBC_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_libc_feature;

#endif
