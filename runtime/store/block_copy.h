/* Copies threads' live blocks while those threads go on writing. The copies are made in memory and
 * written out afterwards, since a busy thread laps its ring faster than a file takes it. */
#ifndef LUGE_RUNTIME_STORE_BLOCK_COPY_H
#define LUGE_RUNTIME_STORE_BLOCK_COPY_H

#include "runtime/store/blocks.h"

struct luge_block_copies {
	uint8_t *bytes;
	size_t size;
	size_t used;
};

/* The room that copying these blocks takes, as they are now. */
size_t luge_block_copies_room(const struct luge_blocks *blocks);

/* `room` is the sum of that for all that will be copied. Returns false if there is no memory. */
bool luge_block_copies_open(struct luge_block_copies *copies, size_t room);
void luge_block_copies_close(struct luge_block_copies *copies);

/* Copies the blocks that were in use at `since` or later. Each copy is its block as it was at some
 * instant; a block that its thread overwrites meanwhile is left out. */
void luge_block_copies_add(struct luge_block_copies *copies, const struct luge_blocks *blocks,
			   uint64_t since);

/* Adds them to a file, as blocks that are not live and hold only whole records. Once. */
enum luge_loss luge_block_copies_write(const struct luge_block_copies *copies,
				       struct luge_file *file);

#endif
