/* Puts together what common/plan.h describes. */
#ifndef LUGE_CLI_DETOUR_PLAN_H
#define LUGE_CLI_DETOUR_PLAN_H

#include "cli/detour/code.h"
#include "common/plan.h"

/* For the image at `bias` and the plan at `address`; its size depends on neither. The caller frees
 * it. `*reaches` says whether the two are near enough for it to work. */
struct luge_plan *plan_make(const struct code *code, uint64_t bias, uint64_t address,
			    bool *reaches);

#endif
