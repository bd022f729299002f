/* How rustc comes to add sleds. cargo takes rustflags from only one of four places, so setting them
 * would hide the user's own; a wrapper around rustc adds to whatever cargo passes. */
#ifndef LUGE_CLI_CARGO_WRAPPER_H
#define LUGE_CLI_CARGO_WRAPPER_H

#include "cli/cargo/project.h"

/* Writes the wrapper into `folder`, which it makes, and sets the environment for cargo to use it.
 */
void wrapper_install(const struct cargo_project *project, const char *folder);

#endif
