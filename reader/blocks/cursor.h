/* Reads the records of one thread, block after block, through a buffer of fixed size. */
#ifndef LUGE_READER_BLOCKS_CURSOR_H
#define LUGE_READER_BLOCKS_CURSOR_H

#include "common/pack/unpack.h"
#include "reader/base/progress.h"
#include "reader/index/file_access.h"

/* What the cursors of one walker share. It serves one cursor at a time, and one fork of that. */
struct cursor_buffers {
	uint32_t *words;
	struct luge_unpacker *unpacker;
	struct file_access *access;
	struct progress progress;
	uint64_t bytes_read;
	uint64_t bytes_selected; /* what `bytes_read` grows by in one pass over all threads */
};

void cursor_buffers_init(struct cursor_buffers *buffers, struct pool *pool,
			 struct progress progress, uint64_t bytes_selected);

/* Some of a stream's blocks, by index. */
struct block_range {
	size_t first;
	size_t end;
};

#define ALL_BLOCKS ((struct block_range){ 0, SIZE_MAX })
#define NO_BLOCKS ((struct block_range){ 0, 0 })

/* Any record that starts before `limit` can be read without a check, up to the longest payload: it
 * is in the buffer, or else cut short and followed by zeros. */
struct cursor {
	const uint32_t *at;
	const uint32_t *limit;
	const uint32_t *piece; /* the start of what was last read */
	uint32_t *buffer;      /* where the next piece goes */
	size_t piece_offset;   /* in words, within the block */
	size_t skipped;        /* words of a long record that lie past `at` */
	const struct stream *stream;
	const struct block *block;
	const struct block *last_block;
	struct block_range whole; /* of the others it reads only the outline, where there is one */
	bool is_in_damage;        /* the block cannot be read, and so is a gap */
	struct cursor_buffers *buffers;
	const struct trace_file *file;
	const struct trace_clock *clock;
	uint32_t time_high;
	uint32_t id_bits;
};

/* A cursor at the start of one of the thread's blocks. */
struct cursor cursor_start(struct cursor_buffers *buffers, const struct trace *trace, size_t thread,
			   size_t block, struct block_range whole);

/* A copy for looking ahead, which leaves the original's buffer alone. */
struct cursor cursor_fork(const struct cursor *cursor);

/* Goes on to the next entry, exit or other record that has a time, and returns it without passing
 * it. NULL at a gap in the sequence of blocks and after the last. */
const uint32_t *cursor_record(struct cursor *cursor);

/* Passes the record that cursor_record() returned, which stays readable until its next call. */
void cursor_pass(struct cursor *cursor);

/* After cursor_record() has returned NULL: goes past the gap, or returns false at the end. */
bool cursor_cross_gap(struct cursor *cursor);

static inline size_t cursor_block_index(const struct cursor *cursor)
{
	return (size_t)(cursor->block - cursor->stream->blocks);
}

static inline uint64_t record_u64(const uint32_t *words)
{
	return (uint64_t)words[1] << 32 | words[0];
}

#endif
