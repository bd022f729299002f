/* A live block: a stretch of the trace file, mapped, that one thread's events are written to. */
#ifndef LUGE_RUNTIME_STORE_BLOCK_H
#define LUGE_RUNTIME_STORE_BLOCK_H

#include "runtime/store/directory.h"

struct luge_block {
	struct luge_events_chunk *_Atomic chunk;
	/* In words, as is `used`. A ring's first block grows, and moves as it does: whoever reads
	 * this first and `chunk` second gets no more words than there are. */
	_Atomic uint32_t capacity;
	uint32_t used;
	/* When the thread left it; 0 while records may still be added or completed. */
	_Atomic uint64_t ended;
	struct luge_segment_row *row; /* in a ring; NULL otherwise */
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

/* For a chunk of `size` bytes. */
static inline uint32_t luge_block_capacity(size_t size)
{
	return (uint32_t)((size - sizeof(struct luge_events_chunk)) / sizeof(uint32_t));
}

#endif
