/* Faults pages into the page cache ahead of a trace that is growing fast. Allocating them is most
 * of what a write costs, so the idle `luge record` does it in place of the traced program. */
#ifndef LUGE_CLI_RECORD_PREFAULT_H
#define LUGE_CLI_RECORD_PREFAULT_H

#include <stdbool.h>
#include <stdint.h>

struct prefault {
	int file;
	uint64_t ready;        /* the file is prefaulted up to this offset */
	uint64_t waited_at_ns; /* when the last wait began */
	uint64_t end;          /* of the trace, when that wait began */
};

/* Does a little work, and returns how long to wait before the next call; UINT64_MAX for ever. */
uint64_t prefault_step(struct prefault *prefault);

/* Implemented for each OS. Makes the file at least this long and brings the range into the cache,
 * and changes no byte that a writer has stored or is storing. Returns false if it cannot. */
bool prefault_range(int file, uint64_t offset, uint64_t size);

#endif
