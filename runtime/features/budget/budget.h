/* `budget`: a thread that weighs what tracing costs against the time that the program works, and
 * switches functions off and on to stay within the share allowed. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_BUDGET_H
#define LUGE_RUNTIME_FEATURES_BUDGET_BUDGET_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_budget_feature;

#endif
