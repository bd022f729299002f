#include "runtime/store/blocks.h"

#include "runtime/base/clock.h"

#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum {
	SMALLEST_BLOCK = 8 << 10, /* holds the largest record */
	GROWTH = 4,
	/* The three sizes that a thread grows through, each with spares for the pins. */
	FILE_BLOCKS = 3 * (1 + LUGE_PINS),
	RING_BLOCKS = 16,
};

static size_t whole_pages(size_t size)
{
	const size_t mask = (size_t)getpagesize() - 1;

	return (size + mask) & ~mask;
}

static size_t ring_block_size(uint64_t ring_size)
{
	const size_t share = ring_size / RING_BLOCKS;

	if (share > LUGE_LARGEST_BLOCK)
		return LUGE_LARGEST_BLOCK;
	return whole_pages(share < SMALLEST_BLOCK ? SMALLEST_BLOCK : share);
}

static uint32_t most_blocks(uint64_t ring_size)
{
	const size_t count = ring_size / ring_block_size(ring_size);

	if (!ring_size)
		return FILE_BLOCKS;
	return count > LUGE_PINS + 1 ? (uint32_t)count : LUGE_PINS + 2;
}

static size_t list_size(uint64_t ring_size)
{
	return whole_pages(most_blocks(ring_size) * sizeof(struct luge_block));
}

uint32_t luge_block_measure(const uint32_t *words, uint32_t capacity)
{
	uint32_t last = capacity;
	uint32_t end = 0;

	while (last && !words[last - 1])
		last--;
	/* A record may end in zeros. */
	while (end < last)
		end += luge_record_words(words[end]);
	return end < capacity ? end : capacity;
}

/* An unfinished record has a zero for its head or its time. Finished entries and exits hold no
 * zero at all, so a quick search finds how far the records must be walked: as a rule, only through
 * the few that open the block. */
static bool has_unfinished_record(const struct luge_block *block)
{
	const uint32_t *at = luge_block_words(block);
	const uint32_t *end = at + block->used;

	while (at < end) {
		const void *zero = wmemchr((const wchar_t *)at, 0, (size_t)(end - at));

		if (!zero)
			break;
		for (; (const void *)at <= zero; at += luge_record_words(*at))
			if (!at[0] || (luge_record_words(*at) > 1 && at + 1 < end && !at[1]))
				return true;
	}
	return false;
}

/* Release, paired with the acquire in copy_words() of block_copy.c: a snapshot that finds the block
 * ended sees all of its records. */
static void finish(struct luge_block *block)
{
	atomic_store_explicit(&block->ended, luge_clock_ticks(), memory_order_release);
}

/* A handler that left by longjmp never returns to its trampoline, so old pins give way to new. */
static void leave(struct luge_blocks *blocks, struct luge_block *block)
{
	if (!has_unfinished_record(block)) {
		finish(block);
		return;
	}
	if (blocks->pins[LUGE_PINS - 1])
		finish(blocks->pins[LUGE_PINS - 1]);
	memmove((void *)(blocks->pins + 1), (void *)blocks->pins,
		(LUGE_PINS - 1) * sizeof(struct luge_block *));
	blocks->pins[0] = block;
}

static bool is_pinned(struct luge_blocks *blocks, struct luge_block *block)
{
	for (size_t i = 0; i < LUGE_PINS; i++) {
		if (blocks->pins[i] != block)
			continue;
		if (has_unfinished_record(block))
			return true;
		blocks->pins[i] = NULL;
		finish(block);
	}
	return false;
}

void luge_blocks_pad(const struct luge_blocks *blocks, uint32_t *record, uint32_t words)
{
	/* It is in the current block, unless a signal handler has since begun another. */
	const struct luge_block *holders[] = { blocks->current, blocks->pins[0], blocks->pins[1] };

	for (size_t i = 0; i < sizeof holders / sizeof holders[0]; i++) {
		const uint32_t *start = holders[i] ? luge_block_words(holders[i]) : NULL;

		if (!start || record < start || record + words > start + holders[i]->used)
			continue;
		for (uint32_t j = 0; j < words; j++)
			if (!record[j])
				record[j] = luge_other_head(LUGE_RECORD_PAD, 1);
	}
}

/* Maps `more` new blocks and makes the first of them current. */
static enum luge_loss add_blocks(struct luge_blocks *blocks, size_t size, uint32_t more)
{
	const struct luge_chunk head = luge_file_chunk(blocks->file, LUGE_CHUNK_EVENTS, size);
	const uint32_t count = blocks->count;
	uint8_t *start = count + more > most_blocks(blocks->ring_size)
				 ? NULL
				 : luge_arena_take(blocks->arena, more * size);

	if (!start)
		return LUGE_LOSS_NO_MEMORY;
	for (uint32_t i = 0; i < more; i++) {
		struct luge_events_chunk *chunk = (void *)(start + i * size);

		*chunk = (struct luge_events_chunk){ .chunk = head, .live = 1 };
		blocks->all[count + i] = (struct luge_block){
			.chunk = chunk,
			.capacity = (uint32_t)((size - sizeof *chunk) / sizeof(uint32_t)),
		};
	}

	const enum luge_loss loss = luge_file_append_mapped(blocks->file, start, more * size);

	if (loss)
		return loss;
	blocks->current = &blocks->all[count];
	/* Release: another thread that reads the new count, to mark or copy blocks, finds them set
	 * up and mapped. */
	atomic_store_explicit(&blocks->count, count + more, memory_order_release);
	return LUGE_LOSS_NONE;
}

/* These two leave `current` NULL if they add no block. */

/* A ring is mapped as it is first filled, in extents that double. */
static enum luge_loss grow_ring(struct luge_blocks *blocks, const struct luge_block *last)
{
	const size_t size = ring_block_size(blocks->ring_size);
	const uint32_t count = blocks->count;
	const uint32_t missing = most_blocks(blocks->ring_size) - count;
	uint32_t more = count < missing ? count + !count : missing;

	if (!more || (last && last != &blocks->all[count - 1]))
		return LUGE_LOSS_NONE;
	return add_blocks(blocks, size, more);
}

/* Without a ring, a thread starts small. An outgrown block stays where it is in the file. */
static enum luge_loss grow_block(struct luge_blocks *blocks, const struct luge_block *last,
				 bool is_full)
{
	if (last && (!is_full || luge_block_size(last) == LUGE_LARGEST_BLOCK))
		return LUGE_LOSS_NONE;

	const uint32_t count = blocks->count;
	const size_t size = last ? luge_block_size(last) * GROWTH : whole_pages(SMALLEST_BLOCK);
	const enum luge_loss loss =
		add_blocks(blocks, size < LUGE_LARGEST_BLOCK ? size : LUGE_LARGEST_BLOCK, 1);

	if (!loss)
		blocks->first_reusable = count;
	return loss;
}

static enum luge_loss copy_out(const struct luge_block *block, struct luge_file *file)
{
	struct luge_events_chunk head = *block->chunk;
	/* A block that is all but full goes whole, which lets the file align it. */
	const bool is_full = block->capacity - block->used < block->capacity / 256;
	const size_t size = (is_full ? block->capacity : block->used) * sizeof(uint32_t);

	head.chunk.size = (uint32_t)(sizeof head + size);
	head.live = 0;
	return luge_file_append(file, &head, sizeof head, luge_block_words(block), size);
}

static enum luge_loss reuse(struct luge_blocks *blocks, struct luge_block *block)
{
	const uint64_t sequence = block->chunk->sequence;
	const bool is_ring = blocks->ring_size;
	const enum luge_loss loss = sequence && (!is_ring || block->keep == sequence)
					    ? copy_out(block, blocks->file)
					    : LUGE_LOSS_NONE;

	if (loss && !is_ring)
		return loss;
	/* The fence puts clearing the sequence ahead of blanking the records. So neither a crash
	 * nor copy_block() of block_copy.c, which reads the sequence again after copying, can take
	 * a half-blanked block for a whole one. */
	__atomic_store_n(&block->chunk->sequence, 0, __ATOMIC_RELAXED);
	atomic_thread_fence(memory_order_release);
	memset(luge_block_words(block), 0, block->used * sizeof(uint32_t));
	block->used = 0;
	block->keep = 0;
	block->ended = 0;
	blocks->current = block;
	return loss;
}

/* Takes the first block after `last` that is not pinned, or else adds one. */
static enum luge_loss reuse_next(struct luge_blocks *blocks, const struct luge_block *last)
{
	struct luge_block *reusable = blocks->all + blocks->first_reusable;
	const size_t count = blocks->count - blocks->first_reusable;

	for (size_t step = 1; step <= count; step++) {
		struct luge_block *block = reusable + ((size_t)(last - reusable) + step) % count;

		if (!is_pinned(blocks, block))
			return reuse(blocks, block);
	}
	return add_blocks(blocks, luge_block_size(last), 1);
}

enum luge_loss luge_blocks_advance(struct luge_blocks *blocks, bool is_full)
{
	struct luge_block *last = blocks->current;

	if (last)
		leave(blocks, last);
	if (!blocks->all)
		blocks->all = luge_arena_take(blocks->arena, list_size(blocks->ring_size));
	if (!blocks->all)
		return LUGE_LOSS_NO_MEMORY;
	blocks->current = NULL;

	const enum luge_loss in_growing =
		blocks->ring_size ? grow_ring(blocks, last) : grow_block(blocks, last, is_full);

	if (blocks->current || !last)
		return in_growing;

	const enum luge_loss in_reusing = reuse_next(blocks, last);

	/* A ring that cannot grow holds less history. A small block is only slower. */
	return in_growing && blocks->ring_size ? in_growing : in_reusing;
}

void luge_blocks_keep_since(struct luge_blocks *blocks, uint64_t since)
{
	const uint32_t count = blocks->count;

	for (uint32_t i = 0; i < count; i++) {
		struct luge_block *block = &blocks->all[i];
		const uint64_t ended = block->ended;

		/* Relaxed: a block that is being reused meanwhile is lost either way. */
		if (!ended || ended >= since)
			block->keep = __atomic_load_n(&block->chunk->sequence, __ATOMIC_RELAXED);
	}
}
