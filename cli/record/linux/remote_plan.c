#include "cli/record/linux/remote_plan.h"

#include "cli/attach/linux/proc.h"
#include "cli/core/memory.h"
#include "reader/base/order.h"

#include <stdlib.h>

static bool holds(const struct luge_plan *plan, uint32_t place, uint64_t count, size_t size)
{
	return place >= sizeof *plan && place % sizeof(uint32_t) == 0 &&
	       place + count * size <= plan->size;
}

static bool is_sound(const struct luge_plan *plan, struct luge_range *code)
{
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	const struct luge_plan_patch *patches = LUGE_PLAN_PART(plan, patches);
	const uint64_t count = plan->function_count;

	if (!holds(plan, plan->functions, count + 1, sizeof *functions) ||
	    !holds(plan, plan->patches, functions[count].first_patch, sizeof *patches))
		return false;
	for (uint64_t i = 0; i < count; i++)
		if (functions[i].first_patch > functions[i + 1].first_patch)
			return false;
	*code = (struct luge_range){ UINT32_MAX, 0 };
	for (uint32_t i = 0; i < functions[count].first_patch; i++) {
		if (patches[i].size > LUGE_PLAN_LONGEST_PATCH)
			return false;
		code->start = least(code->start, patches[i].address);
		code->end = greatest(code->end, (uint64_t)patches[i].address + patches[i].size);
	}
	return code->start < code->end;
}

struct luge_plan *remote_plan_read(int memory, uint64_t address, struct luge_range *code)
{
	struct luge_plan head;

	if (!memory_read(memory, address, &head, sizeof head) ||
	    head.version != LUGE_PLAN_VERSION || head.functions < sizeof head ||
	    head.functions > head.sites || head.sites > head.size)
		return NULL;

	/* The stubs before these parts, and all after them, are of no use here. */
	head.size = head.sites;

	struct luge_plan *plan = allocate(head.size, 1);

	*plan = head;
	if (memory_read(memory, address + head.functions, LUGE_PLAN_PART(plan, functions),
			head.size - head.functions) &&
	    is_sound(plan, code))
		return plan;
	free(plan);
	return NULL;
}
