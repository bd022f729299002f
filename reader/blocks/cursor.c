#include "reader/blocks/cursor.h"

#include "reader/base/files.h"
#include "reader/base/order.h"

#include <string.h>

enum {
	PIECE_WORDS = 32 << 10, /* stays in the CPU's cache between the copy and the reading */
	LONGEST_RECORD = LUGE_MAX_PAYLOAD / 4 + 16,
	BUFFER_WORDS = PIECE_WORDS + 2 * LONGEST_RECORD,
	EPOCH_WORDS = 4,
};

static void read_piece(struct cursor *cursor, size_t offset)
{
	struct cursor_buffers *buffers = cursor->buffers;
	const size_t block_words = cursor->block->size / 4;
	const size_t left = offset < block_words ? block_words - offset : 0;
	const size_t words = least(left, PIECE_WORDS + LONGEST_RECORD);

	read_at(block_descriptor(cursor->file, cursor->block), cursor->block->offset + offset * 4,
		cursor->buffer, words * 4);
	memset(cursor->buffer + words, 0, LONGEST_RECORD * sizeof *cursor->buffer);
	cursor->at = cursor->piece = cursor->buffer;
	cursor->limit = cursor->buffer + least(left, PIECE_WORDS);
	cursor->piece_offset = offset;
	cursor->skipped = 0;
	/* What a fork reads is read again later, so it is no progress. */
	if (cursor->buffer == buffers->words) {
		buffers->bytes_read += least(left, PIECE_WORDS) * 4;
		progress_update(&buffers->progress, PROGRESS_READING,
				buffers->bytes_read % (buffers->bytes_selected + 1),
				buffers->bytes_selected);
	}
}

static void start_block(struct cursor *cursor, const struct block *block)
{
	cursor->block = block;
	cursor->time_high = (uint32_t)(block->begun_ticks >> 32);
	cursor->id_bits = block->id_bits;
	read_piece(cursor, 0);
}

void cursor_buffers_init(struct cursor_buffers *buffers, struct pool *pool,
			 struct progress progress, uint64_t bytes_selected)
{
	*buffers = (struct cursor_buffers){
		.words = pool_allocate(pool, BUFFER_WORDS, 2 * sizeof *buffers->words),
		.progress = progress,
		.bytes_selected = bytes_selected,
	};
}

struct cursor cursor_start(struct cursor_buffers *buffers, const struct trace *trace, size_t thread,
			   size_t block)
{
	const struct stream *stream = trace->threads[thread].stream;
	struct cursor cursor = { .buffers = buffers,
				 .file = thread_file(trace, thread),
				 .buffer = buffers->words,
				 .last_block = &stream->blocks[stream->block_count - 1] };

	start_block(&cursor, &stream->blocks[block]);
	return cursor;
}

struct cursor cursor_fork(const struct cursor *cursor)
{
	struct cursor fork = *cursor;

	fork.buffer += BUFFER_WORDS;
	return fork;
}

static bool refill(struct cursor *cursor)
{
	const struct block *block = cursor->block;
	const size_t offset =
		cursor->piece_offset + (size_t)(cursor->at - cursor->piece) + cursor->skipped;

	if (offset < block->size / 4)
		read_piece(cursor, offset);
	else if (block != cursor->last_block && block_is_continued(block))
		start_block(cursor, block + 1);
	else
		return false;
	return true;
}

void cursor_pass(struct cursor *cursor)
{
	const size_t words = luge_record_words(*cursor->at);
	const size_t inside = least(words, (size_t)(cursor->limit - cursor->at));

	cursor->at += inside;
	cursor->skipped = words - inside;
}

const uint32_t *cursor_record(struct cursor *cursor)
{
	for (;;) {
		while (cursor->at < cursor->limit && !*cursor->at)
			cursor->at++;
		if (cursor->at >= cursor->limit) {
			if (!refill(cursor))
				return NULL;
			continue;
		}

		const uint32_t *record = cursor->at;
		const uint32_t type = record_type(*record);

		if ((*record & 3) != LUGE_KIND_OTHER)
			return record;
		if (type != LUGE_RECORD_PAD && luge_record_words(*record) > 1 && record[1]) {
			if (type != LUGE_RECORD_EPOCH)
				return record;
			if (luge_record_words(*record) >= EPOCH_WORDS &&
			    record[3] <= LUGE_MAX_ID_BITS) {
				cursor->time_high = record[2];
				cursor->id_bits = record[3];
			}
		}
		cursor_pass(cursor);
	}
}

bool cursor_cross_gap(struct cursor *cursor)
{
	if (cursor->block == cursor->last_block)
		return false;
	start_block(cursor, cursor->block + 1);
	return true;
}
