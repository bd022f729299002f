/* Keeps room ready in the page cache ahead of a trace that is growing fast. Finding those pages is
 * most of what writing costs, and `luge record` has time to spare where the program has not. */
#ifndef LUGE_CLI_RECORD_RUNWAY_H
#define LUGE_CLI_RECORD_RUNWAY_H

#include <stdbool.h>
#include <stdint.h>

struct runway {
	int file;
	uint64_t ready; /* room is ready up to here */
	uint64_t waited_at_ns;
	uint64_t end; /* of the trace, when that wait began */
};

/* Does a little work, and returns how long to wait before the next call; UINT64_MAX for ever. */
uint64_t runway_extend(struct runway *runway);

/* Implemented for each OS. Makes the file at least this long and brings the range into the cache,
 * and changes no byte that a writer has stored or is storing. Returns false if it cannot. */
bool runway_prepare(int file, uint64_t offset, uint64_t size);

#endif
