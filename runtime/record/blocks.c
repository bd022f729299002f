#include "runtime/record/blocks.h"

#include "runtime/clock.h"

#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum {
	SMALLEST_BLOCK = 8 << 10, /* holds the largest record */
	GROWTH = 4,
	/* The three sizes that a thread grows through, each with spares for the pins. */
	FILE_BLOCKS = 3 * (1 + LUGE_PINS),
	RING_BLOCKS = 16,
	LARGEST_EXTENT = 4 << 20,
};

static size_t whole_pages(size_t size)
{
	const size_t mask = (size_t)getpagesize() - 1;

	return (size + mask) & ~mask;
}

static size_t ring_block_size(const struct luge_options *options)
{
	const size_t share = options->ring / RING_BLOCKS;

	if (share > LUGE_LARGEST_BLOCK)
		return LUGE_LARGEST_BLOCK;
	return whole_pages(share < SMALLEST_BLOCK ? SMALLEST_BLOCK : share);
}

static uint32_t most_blocks(const struct luge_options *options)
{
	const size_t count = options->ring / ring_block_size(options);

	if (!options->ring)
		return FILE_BLOCKS;
	return count > LUGE_PINS + 1 ? (uint32_t)count : LUGE_PINS + 2;
}

static size_t list_size(const struct luge_options *options)
{
	return whole_pages(most_blocks(options) * sizeof(struct luge_block));
}

static size_t half_arena_size(const struct luge_options *options)
{
	return list_size(options) + most_blocks(options) * (options->ring ? ring_block_size(options)
									  : LUGE_LARGEST_BLOCK);
}

size_t luge_blocks_arena_size(const struct luge_options *options)
{
	return 2 * half_arena_size(options);
}

/* Recordings take the halves by turns. A trampoline that a signal handler interrupted, to fork or
 * while the recording was replaced, then stores into blank memory and not into the new blocks. */
static void move_in(struct luge_blocks *blocks, struct luge_arena *arena,
		    const struct luge_options *options)
{
	arena->is_upper_half = !arena->is_upper_half;
	arena->used = arena->is_upper_half ? arena->size / 2 & -(size_t)getpagesize() : 0;
	blocks->all = (void *)(arena->start + arena->used);
	arena->used += list_size(options);
}

static size_t size_of(const struct luge_block *block)
{
	return sizeof *block->chunk + block->capacity * sizeof(uint32_t);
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

/* Finished entries and exits hold no zero, so the records are walked only as far as the last one,
 * which as a rule is in the first few. */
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

/* Maps `more` new blocks and makes the first of them current. */
static enum luge_loss add_blocks(struct luge_blocks *blocks, struct luge_arena *arena,
				 struct luge_recording *recording, size_t size, uint32_t more)
{
	const struct luge_chunk head = luge_file_chunk(&recording->file, LUGE_CHUNK_EVENTS, size);
	const uint32_t count = blocks->count;
	uint8_t *start = arena->start + arena->used;

	if (count + more > most_blocks(&recording->options))
		return LUGE_LOSS_NO_MEMORY;
	for (uint32_t i = 0; i < more; i++) {
		struct luge_events_chunk *chunk = (void *)(start + i * size);

		*chunk = (struct luge_events_chunk){ .chunk = head, .live = 1 };
		blocks->all[count + i] = (struct luge_block){
			.chunk = chunk,
			.capacity = (uint32_t)((size - sizeof *chunk) / sizeof(uint32_t)),
		};
	}

	const enum luge_loss loss = luge_file_append_mapped(&recording->file, start, more * size);

	if (loss)
		return loss;
	arena->used += more * size;
	blocks->current = &blocks->all[count];
	atomic_store_explicit(&blocks->count, count + more, memory_order_release);
	return LUGE_LOSS_NONE;
}

/* Returns LUGE_LOSS_NONE with no current block if there is no call to grow. A ring is mapped as it
 * is needed, in extents that double. Without one, an outgrown block stays where it is in the file.
 */
static enum luge_loss grow(struct luge_blocks *blocks, struct luge_arena *arena,
			   struct luge_recording *recording, const struct luge_block *last,
			   bool is_full)
{
	const struct luge_options *options = &recording->options;
	const uint32_t count = blocks->count;

	if (options->ring) {
		const size_t size = ring_block_size(options);
		const uint32_t missing = most_blocks(options) - count;
		uint32_t more = count < missing ? count + !count : missing;

		if (more > LARGEST_EXTENT / size)
			more = (uint32_t)(LARGEST_EXTENT / size);
		if (!more || (last && last != &blocks->all[count - 1]))
			return LUGE_LOSS_NONE;
		return add_blocks(blocks, arena, recording, size, more);
	}
	if (last && (!is_full || size_of(last) == LUGE_LARGEST_BLOCK))
		return LUGE_LOSS_NONE;

	const size_t size = last ? size_of(last) * GROWTH : whole_pages(SMALLEST_BLOCK);
	const enum luge_loss loss = add_blocks(
		blocks, arena, recording, size < LUGE_LARGEST_BLOCK ? size : LUGE_LARGEST_BLOCK, 1);

	if (!loss)
		blocks->first_reusable = count;
	return loss;
}

static enum luge_loss copy_out(const struct luge_block *block, struct luge_recording *recording)
{
	struct luge_events_chunk head = *block->chunk;
	/* A block that is all but full goes whole, which lets the file align it. */
	const bool is_full = block->capacity - block->used < block->capacity / 256;
	const size_t size = (is_full ? block->capacity : block->used) * sizeof(uint32_t);

	head.chunk.size = (uint32_t)(sizeof head + size);
	head.live = 0;
	return luge_file_append(&recording->file, &head, sizeof head, luge_block_words(block),
				size);
}

static enum luge_loss reuse(struct luge_blocks *blocks, struct luge_block *block,
			    struct luge_recording *recording)
{
	const uint64_t sequence = block->chunk->sequence;
	const bool is_ring = recording->options.ring;
	const enum luge_loss loss = sequence && (!is_ring || block->keep == sequence)
					    ? copy_out(block, recording)
					    : LUGE_LOSS_NONE;

	if (loss && !is_ring)
		return loss;
	if (loss)
		luge_recording_lose(recording, loss);
	/* The fence keeps the sequence's going ahead of the blanking, for a crash and for a
	 * snapshot, which reads the sequence again after copying. */
	__atomic_store_n(&block->chunk->sequence, 0, __ATOMIC_RELAXED);
	atomic_thread_fence(memory_order_release);
	memset(luge_block_words(block), 0, block->used * sizeof(uint32_t));
	block->used = 0;
	block->keep = 0;
	block->ended = 0;
	blocks->current = block;
	return LUGE_LOSS_NONE;
}

enum luge_loss luge_blocks_advance(struct luge_blocks *blocks, struct luge_arena *arena,
				   struct luge_recording *recording, bool is_full)
{
	struct luge_block *last = blocks->current;

	if (last) {
		leave(blocks, last);
	} else if (!blocks->all) {
		move_in(blocks, arena, &recording->options);
	}
	blocks->current = NULL;

	const enum luge_loss loss = grow(blocks, arena, recording, last, is_full);

	if (blocks->current || !last)
		return loss;
	if (loss && recording->options.ring)
		luge_recording_lose(recording, loss);

	struct luge_block *reusable = blocks->all + blocks->first_reusable;
	const size_t count = blocks->count - blocks->first_reusable;

	for (size_t step = 1; step <= count; step++) {
		struct luge_block *block = reusable + ((size_t)(last - reusable) + step) % count;

		if (!is_pinned(blocks, block))
			return reuse(blocks, block, recording);
	}
	return add_blocks(blocks, arena, recording, size_of(last), 1);
}
