/* The sleds in the stubs of a plan, which the command makes for an image that has none. */
#ifndef LUGE_PATCHER_SITES_PLAN_H
#define LUGE_PATCHER_SITES_PLAN_H

#include "common/plan.h"
#include "patcher/sites/sites.h"

/* Of a plan that lies where it was made for. */
struct luge_sites luge_sites_of_plan(struct luge_plan *plan);

/* NULL if the sites are of another source. */
struct luge_plan *luge_plan_of(const struct luge_sites *sites);

#endif
