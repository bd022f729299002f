#include "runtime/store/block_copy.h"

#include "common/live_block.h"
#include "patcher/write/code.h"
#include "runtime/port/os.h"

/* Followed by room for the block's words. */
struct copy {
	uint32_t capacity; /* in words, as is `copied` */
	uint32_t copied;
	struct luge_events_chunk chunk;
};

static uint32_t *words_of(struct copy *copy)
{
	return (uint32_t *)(copy + 1);
}

static size_t room_for(uint32_t capacity)
{
	return sizeof(struct copy) + capacity * sizeof(uint32_t);
}

size_t luge_block_copies_room(const struct luge_blocks *blocks)
{
	const uint32_t count = blocks->count;
	size_t room = 0;

	for (uint32_t i = 0; i < count; i++)
		room += room_for(blocks->all[i].capacity);
	return room;
}

bool luge_block_copies_open(struct luge_block_copies *copies, size_t room)
{
	/* Rings that are still growing, and new threads, may want more by the time they are
	 * reached. */
	const size_t size = 2 * room + sizeof(struct copy) + 2 * (size_t)LUGE_LARGEST_BLOCK;

	*copies = (struct luge_block_copies){ .bytes = luge_os_allocate(size), .size = size };
	/* Page faults are taken now, and not while racing the threads. */
	if (copies->bytes)
		memset(copies->bytes, 0, room);
	return copies->bytes;
}

void luge_block_copies_close(struct luge_block_copies *copies)
{
	munmap(copies->bytes, copies->size);
}

static void read_words(void *block, uint32_t *words, uint32_t count)
{
	/* Trampolines store with no ordering, so each thread is made to pass a barrier. */
	if (!((struct luge_block *)block)->ended)
		luge_code_fence_threads();
	memcpy(words, luge_block_words(block), count * sizeof *words);
}

/* The acquire is paired with finish() in blocks.c. The room after the copy is the scratch. */
static uint32_t copy_words(const struct luge_block *block, uint32_t *copy)
{
	const struct luge_live_block live = {
		read_words, (void *)block, block->capacity,
		atomic_load_explicit(&block->ended, memory_order_acquire)
	};

	return luge_live_block_copy(&live, copy, copy + block->capacity);
}

/* The sequence is read before and after, as in a seqlock. The first acquire is paired with the
 * store that gives a new block its sequence, and the fence with that in reuse() of blocks.c. */
static void copy_block(struct luge_block_copies *copies, const struct luge_block *block,
		       uint64_t since)
{
	const uint64_t sequence = __atomic_load_n(&block->chunk->sequence, __ATOMIC_ACQUIRE);
	const uint64_t ended = block->ended;
	struct copy *copy = (void *)(copies->bytes + copies->used);

	if (!sequence || (ended && ended < since) ||
	    2 * room_for(block->capacity) > copies->size - copies->used)
		return;
	copy->capacity = block->capacity;
	copy->chunk = *block->chunk;
	copy->copied = copy_words(block, words_of(copy));
	atomic_thread_fence(memory_order_acquire);
	if (__atomic_load_n(&block->chunk->sequence, __ATOMIC_RELAXED) != sequence)
		copy->copied = 0;
	copies->used += room_for(block->capacity);
}

/* Oldest first, to stay ahead of the thread. */
void luge_block_copies_add(struct luge_block_copies *copies, const struct luge_blocks *blocks,
			   uint64_t since)
{
	const uint32_t count = blocks->count;
	uint32_t newest = 0;

	for (uint32_t i = 1; i < count; i++)
		if (blocks->all[i].chunk->chunk.time.ticks >
			    blocks->all[newest].chunk->chunk.time.ticks &&
		    blocks->all[i].chunk->sequence)
			newest = i;
	for (uint32_t i = 1; i <= count; i++)
		copy_block(copies, &blocks->all[(newest + i) % count], since);
}

enum luge_loss luge_block_copies_write(const struct luge_block_copies *copies,
				       struct luge_file *file)
{
	enum luge_loss loss = LUGE_LOSS_NONE;

	for (size_t at = 0; at < copies->used && !loss;) {
		struct copy *copy = (void *)(copies->bytes + at);
		const size_t size = copy->copied * sizeof(uint32_t);

		at += room_for(copy->capacity);
		copy->chunk.chunk.size = (uint32_t)(sizeof copy->chunk + size);
		copy->chunk.live = 0;
		if (size)
			loss = luge_file_append(file, &copy->chunk, sizeof copy->chunk,
						words_of(copy), size);
	}
	return loss;
}
