/* The analysis of a file without sleds. Whatever it is given, no two patches may overlap, each must
 * replace the file's own bytes, and a plan's size must not depend on where it lies. */
#include "cli/detour/analysis.h"
#include "cli/detour/plan.h"
#include "cli/inspect/decoder_module.h"
#include "cli/record/memory_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* In place of the module, which is looked for beside the command. */
const char *decoder_start(enum luge_cpu cpu)
{
	static bool has_started;

	if (has_started)
		return NULL;
	has_started = true;
	return luge_decoder.start(cpu);
}

bool decoder_read_operation(struct luge_span code, uint64_t address, struct operation *operation)
{
	return luge_decoder.read_operation(code, address, operation);
}

static void check_patches(const struct luge_plan *plan, const struct luge_binary *binary)
{
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	const struct luge_plan_patch *patches = LUGE_PLAN_PART(plan, patches);
	const struct luge_plan_patch *end = patches + functions[plan->function_count].first_patch;

	for (const struct luge_plan_patch *patch = patches; patch < end; patch++) {
		if (!patch->size)
			continue;
		if (memcmp(luge_binary_at(binary, patch->address, patch->size), patch->original,
			   patch->size) != 0)
			abort();
		for (const struct luge_plan_patch *other = patches; other < patch; other++)
			if (other->size && other->address < patch->address + patch->size &&
			    patch->address < other->address + other->size)
				abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const int fd = memory_file_make(bytes, size);
	char path[32];
	bool reaches;

	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

	struct analysis *analysis = analysis_make(path, "/nowhere/input");

	if (!analysis->refusal) {
		struct luge_plan *measured = plan_make(&analysis->code, 0, 0, &reaches);
		struct luge_plan *plan = plan_make(&analysis->code, 1U << 30, 1U << 29, &reaches);

		if (plan->size != measured->size)
			abort();
		check_patches(plan, analysis->code.binary);
		free(plan);
		free(measured);
	}
	analysis_free(analysis);
	close(fd);
	return 0;
}
