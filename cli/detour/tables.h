/* The jump tables of x86_64: distances from the table's start, or addresses in a fixed file. */
#ifndef LUGE_CLI_DETOUR_TABLES_H
#define LUGE_CLI_DETOUR_TABLES_H

#include "cli/detour/code.h"

/* Marks their targets. Direct branches must have tied the regions together first. */
void tables_follow(struct code *code);

/* Whether the table of addresses at `table` leads within the function of `part`. */
bool table_leads_within(const struct code *code, const struct region *part, uint32_t table);

#endif
