#include "cli/detour/plan.h"

#include "cli/detour/stubs.h"

#include <stdlib.h>

static uint32_t add_part(struct buffer *plan, struct buffer *part)
{
	buffer_align(plan, sizeof(uint64_t), 0);

	const uint32_t place = buffer_add(plan, part->bytes, part->size);

	free(part->bytes);
	return place;
}

static uint32_t patch_count(const struct stubs *stubs)
{
	return (uint32_t)(stubs->patches.size / sizeof(struct luge_plan_patch));
}

struct luge_plan *plan_make(const struct code *code, uint64_t bias, uint64_t address, bool *reaches)
{
	const enum luge_cpu cpu = code->binary->cpu;
	struct luge_plan head = { .version = LUGE_PLAN_VERSION,
				  .bias = bias,
				  .stubs = LUGE_PLAN_PAGE };
	struct stubs stubs = { code, cpu == LUGE_CPU_ARM64 ? &arm64_assembler : &x86_64_assembler,
			       bias, .assembly.address = address, .unwind.cpu = cpu };
	struct buffer *plan = &stubs.assembly.buffer;
	struct buffer functions = { 0 };
	struct buffer names = { 0 };

	buffer_add(plan, &head, sizeof head);
	buffer_align(plan, LUGE_PLAN_PAGE, 0);
	BUFFER_ADD(&names, char, '\0');
	for (const struct region *each = code->regions; each < code->regions + code->region_count;
	     each++) {
		if (!code_is_traced(code, each))
			continue;

		const struct luge_plan_function function = {
			.address = each->start,
			.size = each->end - each->start,
			.name = each->name ? buffer_add(&names, each->name, strlen(each->name) + 1)
					   : 0,
			.first_patch = patch_count(&stubs),
		};

		buffer_add(&functions, &function, sizeof function);
		stubs_add_function(&stubs, each, head.function_count++);
	}
	BUFFER_ADD(&functions, struct luge_plan_function, { .first_patch = patch_count(&stubs) });
	buffer_align(plan, LUGE_PLAN_PAGE, 0);
	head.stubs_end = (uint32_t)plan->size;
	head.site_count = (uint32_t)(stubs.sites.size / sizeof(struct luge_plan_site));
	head.functions = add_part(plan, &functions);
	head.patches = add_part(plan, &stubs.patches);
	head.sites = add_part(plan, &stubs.sites);
	head.names = add_part(plan, &names);
	head.unwind_table = unwind_finish(&stubs.unwind, plan, address);
	head.size = (uint32_t)plan->size;
	*reaches = !stubs.assembly.is_out_of_reach;
	return memcpy(plan->bytes, &head, sizeof head);
}
