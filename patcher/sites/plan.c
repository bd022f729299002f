#include "patcher/sites/plan.h"

/* NOLINTBEGIN(readability-non-const-parameter): as every provider has it */
static bool read_rows(const struct luge_sites *sites, size_t first, size_t count,
		      struct luge_site *decoded, char problem[LUGE_SITES_PROBLEM_SIZE])
/* NOLINTEND(readability-non-const-parameter) */
{
	const struct luge_plan *plan = sites->table;
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	const struct luge_plan_site *rows = LUGE_PLAN_PART(plan, sites);

	(void)problem;
	for (size_t i = 0; i < count; i++) {
		const struct luge_plan_site row = rows[first + i];

		decoded[i] = (struct luge_site){ (uintptr_t)plan + row.place,
						 plan->bias + functions[row.function].address,
						 row.kind };
	}
	return true;
}

/* No image holds a plan, so there is nothing to find. */
static const struct luge_site_provider provider = { .read = read_rows };

struct luge_sites luge_sites_of_plan(struct luge_plan *plan)
{
	const uintptr_t start = (uintptr_t)plan;

	return (struct luge_sites){
		&provider, plan, plan->site_count, { start + plan->stubs, start + plan->stubs_end }
	};
}

struct luge_plan *luge_plan_of(const struct luge_sites *sites)
{
	return sites->provider == &provider ? (struct luge_plan *)sites->table : NULL;
}
