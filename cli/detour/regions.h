/* The first step: dividing a file's code into regions, and decoding them. */
#ifndef LUGE_CLI_DETOUR_REGIONS_H
#define LUGE_CLI_DETOUR_REGIONS_H

#include "cli/detour/code.h"

/* `code` has its binary and its sections. The names of `symbols` must outlive it. For x86_64 the
 * decoder must have been started. */
void regions_find(struct code *code, const struct luge_symbol *symbols, size_t symbol_count);

#endif
