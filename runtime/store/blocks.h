/* A thread's live blocks. They are mapped from the trace file, so a crash loses nothing. Before a
 * block is used again, its records are copied to the end of the file. In a ring they are dropped
 * instead, unless an incident wants them. */
#ifndef LUGE_RUNTIME_STORE_BLOCKS_H
#define LUGE_RUNTIME_STORE_BLOCKS_H

#include "runtime/store/arena.h"
#include "runtime/store/block.h"

enum { LUGE_PINS = 2 };

/* Set the first four fields, and leave the rest zero. */
struct luge_blocks {
	struct luge_arena *arena; /* blank */
	struct luge_file *file;
	/* For a ring. This process must be a member before the first block is begun. */
	struct luge_directory *directory;
	uint64_t ring_size; /* 0 if every record is to be kept */

	struct luge_block *_Atomic all;
	struct luge_block only; /* serves as that list until a second block is needed */
	_Atomic uint32_t count;
	uint32_t first_reusable; /* those before it were outgrown, and stay as they are */
	struct luge_block *current;
	struct luge_block *last; /* the one that was left last */
	/* The latest blocks to be left with a record unfinished: a signal handler had interrupted a
	 * trampoline, which may yet complete it. They are not used again until it has. */
	struct luge_block *pins[LUGE_PINS];
	/* Address space that has been taken, and has no block yet. */
	uint8_t *spare;
	size_t spare_size;
	uint64_t refused_ticks; /* when the ring last could not grow */
};

/* The words in use, for a block whose cursor is not at hand. */
uint32_t luge_block_measure(const uint32_t *words, uint32_t capacity);

/* A ring's first block is small, so that an idle thread reserves next to nothing. If that is the
 * current one, this gives it its full size, and returns whether it has. */
bool luge_blocks_widen(struct luge_blocks *blocks);

/* Leaves the current block, whose `used` must be right, and makes a blank one current. `is_full`
 * says that the thread could do with a larger one.
 *
 * Returns the first cause of anything that could not be stored. `current` is NULL if the thread
 * cannot go on for now. A ring goes on in the blocks that it has, even when the file takes no more.
 */
enum luge_loss luge_blocks_advance(struct luge_blocks *blocks, bool is_full);

/* Gives the new block its sequence, once the caller has filled in the rest of its header. */
void luge_blocks_begin(struct luge_blocks *blocks, uint64_t sequence);

/* Maps all of a ring that has begun, for a thread that will not be able to later. The current block
 * may move, as in luge_blocks_widen(). */
enum luge_loss luge_blocks_fill(struct luge_blocks *blocks);

/* Fills in a record that was reserved and will never be written, or it would pin its block. */
void luge_blocks_pad(const struct luge_blocks *blocks, uint32_t *record, uint32_t words);

#endif
