/* An analysis as a sled map, for the code that shows or searches one. */
#ifndef LUGE_CLI_DETOUR_LISTING_H
#define LUGE_CLI_DETOUR_LISTING_H

#include "cli/detour/analysis.h"

/* The analysed file with all the symbols that were found, and a row for each instruction that is to
 * have a sled before it. Free its `sled_rows` and nothing else. */
struct binary_file listing_of(const struct analysis *analysis);

#endif
