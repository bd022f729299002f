/* Pushing to Pyroscope's /ingest. It cannot tell a repeat from news, so a window goes at most once.
 */
#ifndef LUGE_CLI_PUSH_TO_PYROSCOPE_H
#define LUGE_CLI_PUSH_TO_PYROSCOPE_H

#include "cli/push/target.h"

/* Ends the program if Pyroscope would refuse one of the labels. */
struct target *pyroscope_target(const struct address *address, const struct label_set *labels);

#endif
