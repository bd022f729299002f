#include "runtime/store/block_copy.h"

#include "common/live_block.h"
#include "patcher/write/code.h"
#include "runtime/base/clock.h"
#include "runtime/store/packing.h"

/* The memory holds the scratch of luge_live_block_copy(), and then chunks side by side. */
enum { SCRATCH = LUGE_LARGEST_BLOCK, LARGEST_COPY = LUGE_LARGEST_BLOCK };

enum { TRIES = 4 };

void luge_block_copies_free(struct luge_block_copies *copies)
{
	if (copies->bytes)
		munmap(copies->bytes, copies->size);
	*copies = (struct luge_block_copies){ 0 };
}

/* With room for the first block to grow meanwhile. */
static bool make_room(struct luge_block_copies *copies, const struct luge_blocks *blocks,
		      uint32_t count)
{
	size_t size = SCRATCH + LARGEST_COPY;

	for (uint32_t i = 0; i < count; i++)
		size += luge_block_size(&blocks->all[i]);
	if (size > copies->size) {
		luge_block_copies_free(copies);
		copies->bytes = luge_os_allocate(size);
		if (!copies->bytes)
			return false;
		copies->size = size;
		luge_os_wipe_on_fork(copies->bytes, size);
		/* Page faults are taken now, and not while racing the thread. */
		memset(copies->bytes, 0, size);
	}
	return true;
}

struct source {
	const struct luge_events_chunk *chunk;
	bool has_ended;
};

static void read_words(void *context, uint32_t *words, uint32_t count)
{
	const struct source *source = context;

	/* Trampolines store with no ordering, so each thread is made to pass a barrier. */
	if (!source->has_ended)
		luge_code_fence_threads();
	memcpy(words, source->chunk + 1, count * sizeof *words);
}

/* The sequence is read before and after, as in a seqlock. Its acquire is paired with the release in
 * luge_blocks_begin(), that of `ended` with finish(), and the fence with reuse(), all in blocks.c.
 *
 * A block that was begun after `until` is left out: it could follow one that was copied half full,
 * and nothing would show the gap. Returns whether the block was lost to its thread. */
static bool copy_block(struct luge_block_copies *copies, const struct luge_block *block,
		       uint64_t since, uint64_t until)
{
	const uint64_t sequence = __atomic_load_n(&block->chunk->sequence, __ATOMIC_ACQUIRE);
	const uint64_t ended = atomic_load_explicit(&block->ended, memory_order_acquire);
	const uint32_t capacity = block->capacity;
	struct source source = { block->chunk, ended };
	const struct luge_live_block live = { read_words, &source, capacity, ended };
	struct luge_events_chunk *copy = (void *)(copies->bytes + copies->used);

	if (!sequence || (ended && ended < since))
		return false;
	*copy = *source.chunk;
	if (copy->chunk.time.ticks > until)
		return true;

	const uint32_t words =
		luge_live_block_copy(&live, (uint32_t *)(copy + 1), (uint32_t *)copies->bytes);

	atomic_thread_fence(memory_order_acquire);
	if (!words || __atomic_load_n(&source.chunk->sequence, __ATOMIC_RELAXED) != sequence)
		return true;
	copy->chunk.size = (uint32_t)(sizeof *copy + words * sizeof(uint32_t));
	copy->live = 0;
	copies->used += sizeof *copy + (words + words % 2) * sizeof(uint32_t);
	return false;
}

static uint32_t find_newest(const struct luge_blocks *blocks, uint32_t count)
{
	uint32_t newest = 0;

	for (uint32_t i = 1; i < count; i++)
		if (blocks->all[i].chunk->chunk.time.ticks >
			    blocks->all[newest].chunk->chunk.time.ticks &&
		    blocks->all[i].chunk->sequence)
			newest = i;
	return newest;
}

/* Oldest first, to stay ahead of the thread. Returns how many were lost. */
static uint32_t copy_all(struct luge_block_copies *copies, const struct luge_blocks *blocks,
			 uint32_t count, uint64_t since)
{
	const uint64_t until = luge_clock_ticks();
	const uint32_t newest = find_newest(blocks, count);
	uint32_t lost = 0;

	copies->used = SCRATCH;
	for (uint32_t i = 1; i <= count; i++)
		lost += copy_block(copies, &blocks->all[(newest + i) % count], since, until);
	return lost;
}

enum luge_loss luge_blocks_copy(struct luge_block_copies *copies, const struct luge_blocks *blocks,
				uint64_t since, struct luge_file *file)
{
	const uint32_t count = blocks->count;
	enum luge_loss loss = LUGE_LOSS_NONE;

	if (!make_room(copies, blocks, count))
		return LUGE_LOSS_NO_MEMORY;
	for (int i = 0; i < TRIES && copy_all(copies, blocks, count, since) > count / 2; i++)
		continue;
	for (size_t at = SCRATCH; at < copies->used && !loss;) {
		const struct luge_events_chunk *copy = (const void *)(copies->bytes + at);
		const uint32_t size = copy->chunk.size;

		loss = luge_block_append(file, copy, (size - sizeof *copy) / sizeof(uint32_t));
		at += size + size % sizeof(uint64_t);
	}
	return loss;
}
