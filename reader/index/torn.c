#include "reader/index/torn.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/block_end.h"

enum {
	/* A block is left with fewer words than this to spare, unless for a long record. */
	TAIL_WORDS = 32,
	TAIL_BYTES = TAIL_WORDS * sizeof(uint32_t),
	OPENING_BYTES = 8 * sizeof(uint32_t),
	LONGEST_TICK = 3,
	SLACK_NS = 20000, /* by which the clocks of two CPUs may differ */
	COPIED_AT_ONCE = 4096,
	HEADERS = sizeof(struct luge_segment_chunk) + sizeof(struct luge_events_chunk),
};

/* A copy goes forward, so a block is sound if it is full and its last record is its own. The time
 * of that is the last word or the one before it. This spares reading most of a crashed run twice.
 */
static bool has_sound_tail(const struct trace_file *file, const struct block *block,
			   uint64_t latest_ticks)
{
	const uint64_t span = latest_ticks - block->begun_ticks;
	uint32_t tail[TAIL_WORDS];
	size_t end = TAIL_WORDS;

	if (block->size < sizeof tail || span > UINT32_MAX >> 8)
		return false;
	read_at(block_descriptor(file, block), block->offset + block->size - sizeof tail, tail,
		sizeof tail);
	while (end && !tail[end - 1])
		end--;
	return end >= 2 && (tail[end - 1] - (uint32_t)block->begun_ticks <= span ||
			    tail[end - 2] - (uint32_t)block->begun_ticks <= span);
}

/* The size of the record for which the block was begun. It follows an epoch and a pause, and may
 * have a tick with it. */
static uint64_t opening_size(const struct trace_file *file, const struct block *block)
{
	uint32_t words[LONGEST_TICK + 1];

	read_at(block_descriptor(file, block), block->offset + OPENING_BYTES, words, sizeof words);

	const uint32_t first = luge_record_words(words[0]);
	const bool is_tick = first <= LONGEST_TICK && (words[0] & 3) == LUGE_KIND_OTHER &&
			     luge_record_is_tick_or_wake(luge_record_type(words[0]));

	return (first + (is_tick ? luge_record_words(words[first]) : 0)) * sizeof *words;
}

/* Whether more than the `size` bytes that were found must have been written to the block. */
static bool ends_early(const struct scan *scan, const struct block *block, const struct block *next,
		       uint32_t size)
{
	/* It was copied before it was full. A ring's first block grows to fill its segment. */
	if (block->is_open)
		return (uint64_t)HEADERS + size + TAIL_BYTES <= scan->segment_size;
	/* It was blanked while it was copied, unless a child of vfork took over from it. */
	return block->is_live && block->left_ticks && !scan->has_vfork_child &&
	       block->size - size > TAIL_BYTES &&
	       block->size - size > TAIL_BYTES + opening_size(scan->file, next);
}

/* `next` is the first of the stream's later blocks, or NULL. */
static void check_block(const struct scan *scan, struct block *block, const struct block *next)
{
	const struct trace_file *file = scan->file;
	const uint64_t slack = ((uint64_t)SLACK_NS << 32) / file->clock.tick_length;
	const uint64_t left = block->left_ticks || !next ? block->left_ticks : next->begun_ticks;
	const uint64_t latest = left ? left + slack : UINT64_MAX;

	/* One that was still being filled may have a hole, and a sound tail after it. */
	if (block->left_ticks && has_sound_tail(file, block, latest))
		return;

	struct block_end end = block_end_find(scan->loader->pool, file, block, latest);

	/* Words of a later block can pass for records, back to where that piece of the copy began.
	 */
	if (end.how == ENDS_AT_INTRUDER)
		end.size -= (uint32_t)least(end.size, (block->offset + end.size) % COPIED_AT_ONCE);
	block->is_torn = end.how == ENDS_AT_HOLE || end.how == ENDS_AT_INTRUDER ||
			 (next && ends_early(scan, block, next, end.size));
	if (block->is_torn)
		block->size = end.size;
}

void torn_blocks_mark(const struct scan *scan, struct stream *stream)
{
	const struct trace_file *file = scan->file;
	struct block *const end = stream->blocks + stream->block_count;
	const struct block *next = stream->blocks;

	if (stream->is_profile || file->is_live || file->flags & LUGE_FILE_SNAPSHOT ||
	    (!scan->is_unfinished && file->flags & LUGE_FILE_RING))
		return;
	stream_sort_blocks(stream);
	for (struct block *block = stream->blocks; block < end; block++) {
		while (next < end && next->sequence <= block->sequence)
			next++;
		/* Without a ring, a thread that has gone on has left only the copy of this block.
		 */
		if (block->is_live && !(file->flags & LUGE_FILE_RING) && next < end &&
		    next > block + 1)
			block->is_torn = true;
		else if (scan->is_unfinished && (block->is_live || block->left_ticks))
			check_block(scan, block, next < end ? next : NULL);
	}
}
