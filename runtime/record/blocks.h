/* A thread's live blocks: stretches of the trace file, mapped, that its events are written to. A
 * crash therefore loses nothing. When a block is to be used again, its records are first copied to
 * the end of the file; in a ring they are dropped instead, unless a slow call wants them kept. */
#ifndef LUGE_RUNTIME_RECORD_BLOCKS_H
#define LUGE_RUNTIME_RECORD_BLOCKS_H

#include "runtime/record/recording.h"

/* Address space of a thread's own, which the file is mapped into piece by piece. */
struct luge_arena {
	uint8_t *start;
	size_t size;
	size_t used;
	bool is_upper_half; /* where the blocks are */
};

/* A cursor cannot count more. It also fits the second-level cache, for the copy. */
enum { LUGE_LARGEST_BLOCK = 128 << 10 };

struct luge_block {
	struct luge_events_chunk *chunk;
	uint32_t capacity; /* in words, as is `used` */
	uint32_t used;
	/* When the thread left it; 0 while records may still be added or completed. Stored with
	 * release, for a snapshot. */
	_Atomic uint64_t ended;
	_Atomic uint64_t keep; /* the sequence that a slow call wants kept */
};

enum { LUGE_PINS = 2 };

struct luge_blocks {
	struct luge_block *all;
	_Atomic uint32_t count; /* stored with release, for the threads that look at `all` */
	uint32_t first_reusable;
	struct luge_block *current;
	/* The latest blocks to be left with a record unfinished: a signal handler had cut in, and
	 * the trampoline may yet complete it. They are not used again until it has. */
	struct luge_block *pins[LUGE_PINS];
};

static inline uint32_t *luge_block_words(const struct luge_block *block)
{
	return (uint32_t *)(block->chunk + 1);
}

size_t luge_blocks_arena_size(const struct luge_options *options);

/* The words in use, for a block whose cursor is not at hand. */
uint32_t luge_block_measure(const uint32_t *words, uint32_t capacity);

/* Leaves the current block, whose `used` must be right, and makes a blank one current. `is_full`
 * says that the thread could do with a larger one. The caller fills in the header. */
enum luge_loss luge_blocks_advance(struct luge_blocks *blocks, struct luge_arena *arena,
				   struct luge_recording *recording, bool is_full);

#endif
