#include "reader/blocks/cursor.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/ids.h"

#include <string.h>

enum {
	PIECE_WORDS = 32 << 10, /* stays in the CPU's cache between the copy and the reading */
	LONGEST_RECORD = LUGE_MAX_PAYLOAD / 4 + 16,
	BUFFER_WORDS = PIECE_WORDS + 2 * LONGEST_RECORD,
	EPOCH_WORDS = 4,
};

_Static_assert((size_t)PIECE_WORDS >= LUGE_PACKED_MOST_WORDS, "a packed block is one piece");

static void read_from_block(const struct cursor *cursor, uint64_t offset, void *bytes, size_t size)
{
	read_at(file_access_descriptor(cursor->buffers->access, cursor->file, cursor->block),
		cursor->block->offset + offset, bytes, size);
}

/* The buffer holds `words`, of which records may begin in the first `starts`. */
static void use_piece(struct cursor *cursor, size_t offset, size_t words, size_t starts)
{
	memset(cursor->buffer + words, 0, LONGEST_RECORD * sizeof *cursor->buffer);
	cursor->at = cursor->piece = cursor->buffer;
	cursor->limit = cursor->buffer + starts;
	cursor->piece_offset = offset;
	cursor->skipped = 0;
}

/* What a fork reads is read again later, so it is no progress. */
static void note_progress(const struct cursor *cursor, uint64_t bytes)
{
	struct cursor_buffers *buffers = cursor->buffers;

	if (cursor->buffer != buffers->words)
		return;
	buffers->bytes_read += bytes;
	progress_update(&buffers->progress, PROGRESS_READING,
			buffers->bytes_read % (buffers->bytes_selected + 1),
			buffers->bytes_selected);
}

static void read_piece(struct cursor *cursor, size_t offset)
{
	const size_t block_words = cursor->block->size / 4;
	const size_t left = offset < block_words ? block_words - offset : 0;
	const size_t words = least(left, PIECE_WORDS + LONGEST_RECORD);

	read_from_block(cursor, offset * 4, cursor->buffer, words * 4);
	use_piece(cursor, offset, words, least(left, PIECE_WORDS));
	note_progress(cursor, least(left, PIECE_WORDS) * 4);
}

/* These two return false if that part of the chunk is damaged. */

static bool read_outline(struct cursor *cursor)
{
	struct luge_unpacker *unpacker = cursor->buffers->unpacker;
	const size_t words = cursor->block->outline_words;

	read_from_block(cursor, 0, &unpacker->head, sizeof unpacker->head + words * 4);
	if (!luge_packed_outline_is_sound(&unpacker->head))
		return false;
	memcpy(cursor->buffer, unpacker->body, words * 4);
	use_piece(cursor, 0, words, words);
	return true;
}

static bool read_packed(struct cursor *cursor)
{
	struct luge_unpacker *unpacker = cursor->buffers->unpacker;

	read_from_block(cursor, 0, &unpacker->head, cursor->block->packed_size);
	if (!luge_unpack(unpacker, cursor->buffer))
		return false;
	use_piece(cursor, 0, unpacker->head.words, unpacker->head.words);
	return true;
}

static void start_block(struct cursor *cursor, size_t index)
{
	struct block *block = &cursor->stream->blocks[index];
	const bool wants_whole = index >= cursor->whole.first && index < cursor->whole.end;

	cursor->block = block;
	cursor->time_high = (uint32_t)(block->begun_ticks >> 32);
	cursor->id_bits = block->id_bits;
	cursor->is_in_damage = false;
	if (!block->packed_size) {
		read_piece(cursor, 0);
		return;
	}
	if (!(!wants_whole && block->outline_words && read_outline(cursor)) &&
	    !read_packed(cursor)) {
		atomic_store_explicit(&block->is_damaged, true, memory_order_relaxed);
		cursor->is_in_damage = true;
		use_piece(cursor, 0, 0, 0);
	}
	note_progress(cursor, block->size);
}

void cursor_buffers_init(struct cursor_buffers *buffers, struct pool *pool,
			 struct progress progress, uint64_t bytes_selected)
{
	*buffers = (struct cursor_buffers){
		.words = pool_allocate(pool, BUFFER_WORDS, 2 * sizeof *buffers->words),
		.unpacker = pool_allocate(pool, 1, sizeof *buffers->unpacker),
		.access = file_access_create(pool),
		.progress = progress,
		.bytes_selected = bytes_selected,
	};
}

struct cursor cursor_start(struct cursor_buffers *buffers, const struct trace *trace, size_t thread,
			   size_t block, struct block_range whole)
{
	const struct stream *stream = trace->threads[thread].stream;
	struct cursor cursor = { .buffers = buffers,
				 .file = thread_file(trace, thread),
				 .clock = thread_clock(trace, thread),
				 .buffer = buffers->words,
				 .stream = stream,
				 .last_block = &stream->blocks[stream->block_count - 1],
				 .whole = whole };

	start_block(&cursor, block);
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

	if (!block->packed_size && offset < block->size / 4)
		read_piece(cursor, offset);
	else if (block != cursor->last_block && block_is_continued(block) && !cursor->is_in_damage)
		start_block(cursor, cursor_block_index(cursor) + 1);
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
		const uint32_t type = luge_record_type(*record);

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
	start_block(cursor, cursor_block_index(cursor) + 1);
	return true;
}
