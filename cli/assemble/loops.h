/* XRay's threshold lets a small function have sleds if it has a loop. */
#ifndef LUGE_CLI_ASSEMBLE_LOOPS_H
#define LUGE_CLI_ASSEMBLE_LOOPS_H

#include "cli/assemble/listing.h"

/* Its exits must have been marked. Every call is taken to return, so it may see a loop where one
 * does not. */
bool function_has_loop(const struct listed_function *function);

#endif
