#include "cli/trace/cursor.h"

#include "cli/core/memory.h"
#include "cli/core/terminal.h"
#include "cli/trace/file.h"

#include <string.h>

enum {
	PIECE_WORDS = 32 << 10, /* stays in the CPU's cache between the copy and the reading */
	LONGEST_RECORD = LUGE_MAX_PAYLOAD / 4 + 16,
	BUFFER_WORDS = PIECE_WORDS + 2 * LONGEST_RECORD,
	EPOCH_WORDS = 4,
};

static void read_piece(struct cursor *cursor, size_t offset)
{
	struct trace_data *data = cursor->trace->data;
	const size_t block_words = cursor->block->size / 4;
	const size_t left = offset < block_words ? block_words - offset : 0;
	const size_t words = least(left, PIECE_WORDS + LONGEST_RECORD);

	file_read(cursor->file, cursor->block->offset + offset * 4, cursor->buffer, words * 4);
	memset(cursor->buffer + words, 0, LONGEST_RECORD * sizeof *cursor->buffer);
	cursor->at = cursor->piece = cursor->buffer;
	cursor->limit = cursor->buffer + least(left, PIECE_WORDS);
	cursor->piece_offset = offset;
	cursor->skipped = 0;
	if (cursor->buffer == data->buffers) {
		data->bytes_read += least(left, PIECE_WORDS) * 4;
		progress_show("reading", data->bytes_read % (data->bytes_selected + 1),
			      data->bytes_selected);
	}
}

static void start_block(struct cursor *cursor, const struct block *block)
{
	cursor->block = block;
	cursor->time_high = block->time_high;
	cursor->id_bits = block->id_bits;
	read_piece(cursor, 0);
}

struct cursor cursor_start(struct trace *trace, size_t thread, size_t block)
{
	const struct thread_data *data = trace->threads[thread].data;

	if (!trace->data->buffers)
		trace->data->buffers = allocate(BUFFER_WORDS, 2 * sizeof(uint32_t));

	struct cursor cursor = { .trace = trace,
				 .file = file_of(trace, thread),
				 .buffer = trace->data->buffers,
				 .last_block = &data->blocks[data->block_count - 1] };

	start_block(&cursor, &data->blocks[block]);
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
	else if (block != cursor->last_block && block[1].sequence == block->sequence + 1)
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
