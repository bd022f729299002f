/* The second step: marking all that leads into the code, and tying regions into functions. */
#ifndef LUGE_CLI_DETOUR_REFERENCES_H
#define LUGE_CLI_DETOUR_REFERENCES_H

#include "cli/detour/code.h"

void references_follow(struct code *code);

#endif
