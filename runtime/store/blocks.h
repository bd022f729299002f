/* A thread's live blocks: stretches of the trace file, mapped, that its events are written to. A
 * crash therefore loses nothing. Before a block is used again, its records are copied to the end of
 * the file. In a ring they are dropped instead, unless they have been marked to be kept. */
#ifndef LUGE_RUNTIME_STORE_BLOCKS_H
#define LUGE_RUNTIME_STORE_BLOCKS_H

#include "runtime/store/arena.h"
#include "runtime/store/file.h"

/* A cursor cannot count more. It also fits the second-level cache, for the copy. */
enum { LUGE_LARGEST_BLOCK = 128 << 10 };

struct luge_block {
	struct luge_events_chunk *chunk;
	uint32_t capacity; /* in words, as is `used` */
	uint32_t used;
	/* When the thread left it; 0 while records may still be added or completed. */
	_Atomic uint64_t ended;
	_Atomic uint64_t keep; /* its records are kept if this is its chunk's sequence */
};

enum { LUGE_PINS = 2 };

/* Set the first three fields, and leave the rest zero. */
struct luge_blocks {
	struct luge_arena *arena; /* blank */
	struct luge_file *file;
	uint64_t ring_size; /* 0 if every record is to be kept */

	struct luge_block *all;
	_Atomic uint32_t count;
	uint32_t first_reusable; /* those before it were outgrown, and stay as they are */
	struct luge_block *current;
	/* The latest blocks to be left with a record unfinished: a signal handler had interrupted a
	 * trampoline, which may yet complete it. They are not used again until it has. */
	struct luge_block *pins[LUGE_PINS];
};

static inline uint32_t *luge_block_words(const struct luge_block *block)
{
	return (uint32_t *)(block->chunk + 1);
}

/* In bytes, with its header. */
static inline size_t luge_block_size(const struct luge_block *block)
{
	return sizeof *block->chunk + block->capacity * sizeof(uint32_t);
}

/* The words in use, for a block whose cursor is not at hand. */
uint32_t luge_block_measure(const uint32_t *words, uint32_t capacity);

/* Leaves the current block, whose `used` must be right, and makes a blank one current. `is_full`
 * says that the thread could do with a larger one. The caller fills in the new one's header.
 *
 * Returns the first cause of anything that could not be stored. `current` is NULL if the thread
 * cannot go on. A ring goes on in the blocks that it has, even when the file takes no more. */
enum luge_loss luge_blocks_advance(struct luge_blocks *blocks, bool is_full);

/* Fills in a record that was reserved and will never be written, or it would pin its block. */
void luge_blocks_pad(const struct luge_blocks *blocks, uint32_t *record, uint32_t words);

/* Marks a ring's blocks that were in use at `since` or later. Nothing is copied until their thread
 * is about to overwrite them. Any thread may call this. */
void luge_blocks_keep_since(struct luge_blocks *blocks, uint64_t since);

#endif
