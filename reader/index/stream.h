/* Where in its file a thread's data lies. */
#ifndef LUGE_READER_INDEX_STREAM_H
#define LUGE_READER_INDEX_STREAM_H

#include "reader/index/trace.h"

#include <stdatomic.h>

/* The records of an events chunk, or the nodes of a profile chunk. */
struct block {
	uint64_t offset; /* of the whole chunk, if it is packed */
	uint32_t size;   /* once unpacked */
	/* Of a profile. */
	uint32_t first_node;
	/* Of events. */
	uint64_t sequence;
	uint64_t begun_ticks;
	uint64_t left_ticks; /* when its thread went on to another; 0 if unknown */
	/* Of packed events; the first is 0 for any other block. */
	uint32_t packed_size;
	uint16_t events;
	uint16_t outline_words;
	/* A walk has found that it cannot be unpacked. Relaxed, as it leads to nothing else. */
	_Atomic bool is_damaged;
	/* Of events again. */
	uint8_t id_bits;
	bool is_live;
	bool is_open; /* its thread is known not to have left it */
	bool is_torn; /* its last records are missing, so a gap follows it */
	/* Of either. */
	bool is_in_copy;
};

struct stream {
	uint32_t number; /* as the file has it */
	bool is_profile;
	uint32_t current_node; /* of a profile: where the thread was last */
	uint64_t name_rank;    /* of the block that gave the thread its name and ids */
	uint64_t alive_ticks;
	uint16_t blocked_share; /* as struct luge_stream_info has these for that time */
	uint16_t preempted_share;
	uint64_t bytes;          /* in all blocks, once unpacked */
	uint64_t outlined_bytes; /* in those that have an outline */
	/* Of a profile: how many ticks were late, and by how much at most. */
	uint32_t late_ticks;
	uint32_t longest_late_us;
	/* And as its first chunk has them. */
	uint64_t unplaced_ticks;
	uint64_t estimated_ticks;
	struct block *blocks; /* at least one */
	size_t block_count;
	size_t block_capacity;
};

static inline int block_descriptor(const struct trace_file *file, const struct block *block)
{
	return block->is_in_copy ? file->copy_descriptor : file->descriptor;
}

/* Whether nothing is missing between this block and the next in its stream, which must exist. */
static inline bool block_is_continued(const struct block *block)
{
	return block[1].sequence == block->sequence + 1 && !block->is_torn;
}

/* Sorts the blocks, with the best copy of each first. */
void stream_sort_blocks(struct stream *stream);

/* How many of the file's blocks the walks so far have found damaged. */
size_t file_damaged_blocks(const struct trace *trace, const struct trace_file *file);

/* Sorts them, keeps one copy of each, and sums their bytes. */
void stream_order_blocks(struct stream *stream);

/* How many blocks of events the thread wrote, with those that a ring has overwritten. */
static inline uint64_t stream_blocks_written(const struct stream *stream)
{
	return stream->blocks[stream->block_count - 1].sequence;
}

/* Whether any of those are missing. */
static inline bool stream_lacks_blocks(const struct stream *stream)
{
	return !stream->is_profile && stream_blocks_written(stream) != stream->block_count;
}

#endif
