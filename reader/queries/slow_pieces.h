/* Builds the trees of listed calls that the walk does not have whole, from whatever their threads
 * did between their start and their end. The rest of that time is the call's own. */
#ifndef LUGE_READER_QUERIES_SLOW_PIECES_H
#define LUGE_READER_QUERIES_SLOW_PIECES_H

#include "reader/queries/slow_call.h"
#include "reader/queries/slow_matches.h"

/* `shown` has, for each of the matches, its call if that is to be filled in, or else NULL. */
void slow_pieces_collect(const struct matches *matches, struct slow_call *const *shown);

#endif
