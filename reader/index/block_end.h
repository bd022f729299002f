/* Reads through one block of events to see how it ends. */
#ifndef LUGE_READER_INDEX_BLOCK_END_H
#define LUGE_READER_INDEX_BLOCK_END_H

#include "reader/base/pool.h"
#include "reader/index/stream.h"

enum block_ending {
	ENDS_IN_ORDER,
	ENDS_WITH_THREAD,
	ENDS_AT_HOLE,     /* room that was never filled, with more after it */
	ENDS_AT_INTRUDER, /* a record that is too late for this block */
};

struct block_end {
	enum block_ending how;
	uint32_t size;        /* of the records up to there */
	uint64_t event_ticks; /* the last time among them at which a call began or ended; or 0 */
};

/* No record of the block can be later than `latest_ticks`. */
struct block_end block_end_find(struct pool *pool, const struct trace_file *file,
				const struct block *block, uint64_t latest_ticks);

#endif
