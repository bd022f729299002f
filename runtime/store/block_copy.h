/* Copies a thread's live blocks while that thread goes on writing. The copies are made in memory
 * and written out afterwards, since a busy thread laps its ring faster than a file takes it. */
#ifndef LUGE_RUNTIME_STORE_BLOCK_COPY_H
#define LUGE_RUNTIME_STORE_BLOCK_COPY_H

#include "runtime/store/blocks.h"

/* All zero is empty. One serves any number of threads in turn. */
struct luge_block_copies {
	uint8_t *bytes;
	size_t size;
	size_t used;
};

/* Copies the blocks that were in use at `since` or later, and adds them to a file, as blocks that
 * are not live and hold only whole records. Each copy is its block as it was at some instant; a
 * block that its thread overwrites meanwhile is left out. */
enum luge_loss luge_blocks_copy(struct luge_block_copies *copies, const struct luge_blocks *blocks,
				uint64_t since, struct luge_file *file);

void luge_block_copies_free(struct luge_block_copies *copies);

#endif
