/* A scratch file for the chunks of a live trace that can change. They are gathered in memory
 * first, since writing a file is too slow for a race with a busy thread. */
#ifndef LUGE_READER_INDEX_LIVE_COPY_H
#define LUGE_READER_INDEX_LIVE_COPY_H

#include "reader/base/scratch.h"

#include <stdint.h>

/* Start with `out` set. */
struct live_copy {
	struct scratch *out;
	uint64_t written;
	char *bytes;
	size_t gathered; /* and not yet written: setting this to 0 discards them */
	size_t capacity;
};

/* Writes what has been gathered, and gets memory ready for gathering `size` bytes without delay, as
 * far as that is reasonable. */
void live_copy_prepare(struct live_copy *copy, uint64_t size);

/* Room for the next chunk, which lasts until the next call. */
void *live_copy_room(struct live_copy *copy, size_t size);

/* Keeps the first `size` bytes of that room. */
void live_copy_keep(struct live_copy *copy, size_t size);

/* Frees the memory. Returns the size of the file, which can now be read. */
uint64_t live_copy_finish(struct live_copy *copy);

#endif
