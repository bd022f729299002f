/* Which part of a store to read. */
#ifndef LUGE_CLI_STORE_SELECTION_H
#define LUGE_CLI_STORE_SELECTION_H

#include "cli/store/label_set.h"

#include <stdint.h>

/* Starts zeroed. Of labels that share a name, any one may match. */
struct store_selection {
	struct label_set labels;
	uint64_t from_ns; /* windows that end after this, on the calendar */
	uint64_t to_ns;   /* and no later than this; 0 for no limit */
};

#endif
