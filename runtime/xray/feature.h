/* LLVM XRay's runtime, as one of luge's features. At the start it does what XRAY_OPTIONS and
 * __xray_default_options() ask. */
#ifndef LUGE_RUNTIME_XRAY_FEATURE_H
#define LUGE_RUNTIME_XRAY_FEATURE_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_xray_feature;

#endif
