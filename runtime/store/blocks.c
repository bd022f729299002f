#include "runtime/store/blocks.h"

#include "runtime/base/clock.h"
#include "runtime/store/packing.h"
#include "runtime/store/ring.h"

#include <string.h>
#include <wchar.h>

enum {
	GROWTH = 4,
	/* The three sizes that a thread grows through, each with spares for the pins. */
	FILE_BLOCKS = 3 * (1 + LUGE_PINS),
	/* With fewer, each refill would wipe out all of a thread's history. */
	LEAST_RING_BLOCKS = 2,
	GROWTH_TRIES_A_SECOND = 10,
};

static uint32_t most_blocks(const struct luge_blocks *blocks)
{
	if (!blocks->ring_size)
		return FILE_BLOCKS;

	const size_t count = blocks->ring_size / blocks->directory->segment_size;

	return count > LUGE_PINS + 1 ? (uint32_t)count : LUGE_PINS + 2;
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
	const uint64_t now = luge_clock_ticks();

	atomic_store_explicit(&block->ended, now, memory_order_release);
	if (block->row)
		luge_ring_stamp(block, block->row->block.first_ticks, now);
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

static bool has_list(const struct luge_blocks *blocks)
{
	return !blocks->count || blocks->all != &blocks->only;
}

/* The list of a large ring takes more memory than an idle thread's block does. */
static void make_list(struct luge_blocks *blocks)
{
	struct luge_block **links[] = { &blocks->current, &blocks->last, &blocks->pins[0] };
	struct luge_block *list =
		has_list(blocks)
			? NULL
			: luge_arena_take(blocks->arena,
					  luge_whole_pages(most_blocks(blocks) * sizeof *list));

	if (!list)
		return;
	*list = blocks->only;
	for (size_t i = 0; i < sizeof links / sizeof *links; i++)
		*links[i] = *links[i] ? list : NULL;
	blocks->all = list;
}

/* Address space for `size` bytes at least, and for `wanted` if more must be taken. */
static bool reserve(struct luge_blocks *blocks, size_t size, size_t wanted)
{
	if (blocks->spare_size >= size)
		return true;
	blocks->spare = luge_arena_take_for_blocks(blocks->arena, wanted);
	blocks->spare_size = blocks->spare ? wanted : 0;
	return blocks->spare;
}

static void use_spare(struct luge_blocks *blocks, size_t size, uint32_t more_blocks)
{
	blocks->spare += size;
	blocks->spare_size -= size;
	/* Release: another thread that reads the new count, to copy blocks, finds them set up and
	 * mapped. */
	atomic_store_explicit(&blocks->count, blocks->count + more_blocks, memory_order_release);
}

static enum luge_loss add_file_block(struct luge_blocks *blocks, size_t size)
{
	if (blocks->count == FILE_BLOCKS || !has_list(blocks) || !reserve(blocks, size, size))
		return LUGE_LOSS_NO_MEMORY;

	struct luge_events_chunk *chunk = (void *)blocks->spare;

	*chunk = (struct luge_events_chunk){
		.chunk = luge_file_chunk(blocks->file, LUGE_CHUNK_EVENTS, size), .live = 1
	};

	const enum luge_loss loss = luge_file_append_mapped(blocks->file, chunk, size);

	if (loss)
		return loss;
	blocks->current = &blocks->all[blocks->count];
	*blocks->current =
		(struct luge_block){ .chunk = chunk, .capacity = luge_block_capacity(size) };
	use_spare(blocks, size, 1);
	return LUGE_LOSS_NONE;
}

/* A ring is mapped as it is first filled, in steps that double. */
static enum luge_loss add_ring_blocks(struct luge_blocks *blocks, enum luge_need need)
{
	const uint32_t count = blocks->count;
	const size_t size =
		count ? blocks->directory->segment_size : luge_whole_pages(LUGE_SMALLEST_BLOCK);
	const uint32_t missing = most_blocks(blocks) - count;
	const uint32_t doubling = count < missing ? count + !count : missing;

	if (!missing || !has_list(blocks) || !reserve(blocks, size, doubling * size))
		return LUGE_LOSS_NO_MEMORY;

	uint32_t more = need == LUGE_NEED_TO_GROW ? (uint32_t)(blocks->spare_size / size) : 1;

	more = more < missing ? more : missing;

	const enum luge_loss loss = luge_ring_map(blocks->directory, need, blocks->all + count,
						  &more, blocks->spare, size);

	use_spare(blocks, more * size, more);
	return loss;
}

static bool was_lately_refused(const struct luge_blocks *blocks)
{
	return blocks->refused_ticks && luge_clock_ticks() - blocks->refused_ticks <
						blocks->directory->second / GROWTH_TRIES_A_SECOND;
}

static enum luge_loss widen(struct luge_blocks *blocks, struct luge_block *block)
{
	const size_t size = blocks->directory->segment_size;
	const enum luge_loss loss =
		reserve(blocks, size, size)
			? luge_ring_widen(blocks->directory, block, blocks->spare)
			: LUGE_LOSS_NO_MEMORY;

	if (loss)
		blocks->refused_ticks = luge_clock_ticks();
	else
		use_spare(blocks, size, 0);
	return loss;
}

static bool is_narrow(const struct luge_blocks *blocks, const struct luge_block *block)
{
	return block && block->row &&
	       sizeof(struct luge_segment_chunk) + luge_block_size(block) <
		       blocks->directory->segment_size;
}

bool luge_blocks_widen(struct luge_blocks *blocks)
{
	return is_narrow(blocks, blocks->current) && !was_lately_refused(blocks) &&
	       !widen(blocks, blocks->current);
}

enum luge_loss luge_blocks_fill(struct luge_blocks *blocks)
{
	if (!blocks->ring_size || !blocks->count)
		return LUGE_LOSS_NONE;
	make_list(blocks);

	enum luge_loss loss =
		is_narrow(blocks, blocks->all) ? widen(blocks, blocks->all) : LUGE_LOSS_NONE;

	while (!loss && blocks->count < most_blocks(blocks))
		loss = add_ring_blocks(blocks, LUGE_NEED_TO_GROW);
	return loss;
}

/* Only at the end of the list, so that the blocks stay in the order of their use. */
static enum luge_loss grow_ring(struct luge_blocks *blocks, const struct luge_block *last)
{
	const uint32_t count = blocks->count;

	if (last && (last != &blocks->all[count - 1] || count == most_blocks(blocks) ||
		     was_lately_refused(blocks)))
		return LUGE_LOSS_NONE;

	const enum luge_loss loss = add_ring_blocks(
		blocks, count < LEAST_RING_BLOCKS ? LUGE_NEED_TO_START : LUGE_NEED_TO_GROW);

	if (loss)
		blocks->refused_ticks = luge_clock_ticks();
	else
		blocks->current = &blocks->all[count];
	return loss;
}

/* Without a ring, a thread starts small. An outgrown block stays where it is in the file. */
static enum luge_loss grow_block(struct luge_blocks *blocks, const struct luge_block *last,
				 bool is_full)
{
	if (last && (!is_full || luge_block_size(last) == LUGE_LARGEST_BLOCK))
		return LUGE_LOSS_NONE;

	const uint32_t count = blocks->count;
	const size_t size =
		last ? luge_block_size(last) * GROWTH : luge_whole_pages(LUGE_SMALLEST_BLOCK);
	const enum luge_loss loss =
		add_file_block(blocks, size < LUGE_LARGEST_BLOCK ? size : LUGE_LARGEST_BLOCK);

	if (!loss)
		blocks->first_reusable = count;
	return loss;
}

static enum luge_loss reuse(struct luge_blocks *blocks, struct luge_block *block)
{
	enum luge_loss loss = LUGE_LOSS_NONE;

	if (block->chunk->sequence)
		loss = block->row ? luge_ring_keep(blocks->directory, block)
				  : luge_block_append(blocks->file, block->chunk, block->used);
	if (loss && !block->row)
		return loss;
	/* The fence puts clearing the sequence ahead of blanking the records. So neither a crash
	 * nor copy_block() of block_copy.c, which reads the sequence again after copying, can take
	 * a half-blanked block for a whole one. */
	__atomic_store_n(&block->chunk->sequence, 0, __ATOMIC_RELAXED);
	atomic_thread_fence(memory_order_release);
	memset(luge_block_words(block), 0, block->used * sizeof(uint32_t));
	block->used = 0;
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
	if (!blocks->ring_size)
		return add_file_block(blocks, luge_block_size(last));

	const enum luge_loss loss = add_ring_blocks(blocks, LUGE_NEED_TO_START);

	blocks->current = loss ? NULL : &blocks->all[blocks->count - 1];
	return loss;
}

static enum luge_loss find_next(struct luge_blocks *blocks, bool is_full)
{
	const struct luge_block *last = blocks->last;
	const enum luge_loss in_growing =
		blocks->ring_size ? grow_ring(blocks, last) : grow_block(blocks, last, is_full);

	if (blocks->current || !last)
		return in_growing;

	const enum luge_loss in_reusing = reuse_next(blocks, last);

	/* A ring that cannot grow holds less history. A small block is only slower. */
	return in_growing && blocks->ring_size ? in_growing : in_reusing;
}

enum luge_loss luge_blocks_advance(struct luge_blocks *blocks, bool is_full)
{
	if (!blocks->all)
		blocks->all = &blocks->only;
	make_list(blocks);
	if (blocks->current) {
		leave(blocks, blocks->current);
		blocks->last = blocks->current;
		blocks->current = NULL;
	}

	const enum luge_loss loss = find_next(blocks, is_full);

	if (blocks->current && blocks->current->row)
		luge_ring_stamp(blocks->current, luge_clock_ticks(), 0);
	return loss;
}

void luge_blocks_begin(struct luge_blocks *blocks, uint64_t sequence)
{
	if (blocks->current->row)
		luge_ring_note_begun(blocks->directory, blocks->current);
	/* Release, paired with the acquire in copy_block() of block_copy.c. Whoever sees the
	 * sequence, there, in the file or after a crash, sees the header too. */
	__atomic_store_n(&blocks->current->chunk->sequence, sequence, __ATOMIC_RELEASE);
}
