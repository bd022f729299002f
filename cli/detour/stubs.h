/* Writes the stubs and the patches of an analysed file, for one place in memory. */
#ifndef LUGE_CLI_DETOUR_STUBS_H
#define LUGE_CLI_DETOUR_STUBS_H

#include "cli/detour/assembler.h"
#include "cli/detour/code.h"
#include "cli/detour/unwind.h"

/* The caller sets the first three fields, `assembly.address` and `unwind.cpu`, and frees the
 * buffers. Places count from the start of the assembly. */
struct stubs {
	const struct code *code;
	const struct assembler *assembler;
	uint64_t bias;
	struct assembly assembly;
	struct unwind unwind;
	struct buffer sites;   /* struct luge_plan_site */
	struct buffer patches; /* struct luge_plan_patch */
};

/* For the function that begins at `head`, which is to have that number. */
void stubs_add_function(struct stubs *stubs, const struct region *head, uint32_t number);

#endif
