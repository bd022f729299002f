/* Writes what a store has summed as a `profile` trace of one thread, so that every command can read
 * it as it reads a file. */
#ifndef LUGE_CLI_STORE_AS_TRACE_H
#define LUGE_CLI_STORE_AS_TRACE_H

#include "cli/store/fetch.h"

#include <stdio.h>

/* Returns a file without a name, for the caller to close.
 * Reorders the functions. Ends the program on a failure. */
FILE *fetched_as_trace(struct fetched *fetched);

#endif
