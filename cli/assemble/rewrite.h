/* Adds XRay's sleds and their map to gcc's assembly. */
#ifndef LUGE_CLI_ASSEMBLE_REWRITE_H
#define LUGE_CLI_ASSEMBLE_REWRITE_H

#include "cli/assemble/listing.h"

#include <stdio.h>

/* As clang's flags of these names. */
struct threshold {
	unsigned long instructions;
	bool ignores_loops;
};

/* The listing must have patterns. Remarks on functions that it cannot give sleds. */
void rewrite_with_sleds(FILE *out, const struct listing *listing, struct threshold threshold);

#endif
