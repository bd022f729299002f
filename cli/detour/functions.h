/* The third step: finding each function's entry and exits, or a reason to doubt it. */
#ifndef LUGE_CLI_DETOUR_FUNCTIONS_H
#define LUGE_CLI_DETOUR_FUNCTIONS_H

#include "cli/detour/code.h"

/* Afterwards a function's head is its entry, and holds the doubt of any of its parts. Regions that
 * share code among several entries stand alone, each in doubt. */
void functions_judge(struct code *code);

/* The instruction that has MARK_ENTRY. Only landing pads come before it. */
struct insn *function_entry(const struct region *head);

/* Whether `branch` leads from within the function back to its entry, as a loop does. */
bool function_loops_with(const struct region *head, const struct insn *branch);

#endif
