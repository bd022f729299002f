/* Nameless files in $TMPDIR, for what is too large for memory. They fail through the trap of the
 * pool that they were opened in. */
#ifndef LUGE_READER_BASE_SCRATCH_H
#define LUGE_READER_BASE_SCRATCH_H

#include "reader/base/pool.h"

#include <stdio.h>

struct scratch {
	FILE *stream;
	struct pool *pool;
};

/* pool_free() closes it. */
struct scratch *scratch_open(struct pool *pool);

void scratch_write(struct scratch *scratch, const void *bytes, size_t size);

/* After this, what was written can be read through the stream's descriptor. */
void scratch_flush(struct scratch *scratch);

/* Flushes and frees `scratch`, but leaves its stream open for the caller to close. */
FILE *scratch_keep(struct scratch *scratch);

#endif
