/* What a link needs for luge's runtime to be in its result. */
#ifndef LUGE_CLI_COMPILE_LINK_H
#define LUGE_CLI_COMPILE_LINK_H

#include "cli/compile/compiler.h"

/* Adds the flags for the compiler that go before the user's own, and those that go after. */
void link_add_runtime(const struct compiler_plan *plan, struct words *before, struct words *after);

#endif
