/* Not done on Darwin: see docs/platforms.md. */
#include "runtime/process/hooks.h"

const struct luge_feature luge_hooks_feature = { 0 };
