#include "runtime/store/journal.h"

#include "runtime/base/clock.h"
#include "runtime/store/members.h"
#include "runtime/store/room.h"

#include <string.h>

enum { HEADER = sizeof(struct luge_segment_chunk) };

static uint32_t aligned(size_t size)
{
	return (uint32_t)(size + LUGE_CHUNK_ALIGN - 1) & -(uint32_t)LUGE_CHUNK_ALIGN;
}

static bool fits(const struct luge_journal *journal, size_t used, struct iovec head,
		 struct iovec body)
{
	return used + head.iov_len + body.iov_len <= journal->directory->segment_size;
}

static enum luge_loss take_segment(struct luge_journal *journal, struct iovec head,
				   struct iovec body, uint32_t *index)
{
	struct luge_room_request request = {
		LUGE_NEED_TO_DESCRIBE, { LUGE_SEGMENT_DESCRIPTIONS, head, body, { 0 } }, 1, { 0 }
	};
	const enum luge_loss loss = luge_room_take(journal->directory, &request);

	*index = request.rows[0];
	return loss;
}

static enum luge_loss begin_segment(struct luge_journal *journal, enum luge_state state,
				    struct iovec head, struct iovec body)
{
	struct luge_journal_end *end = state == LUGE_LOG ? &journal->log : &journal->names;
	uint32_t index;
	const enum luge_loss loss = take_segment(journal, head, body, &index);

	if (loss)
		return loss;
	if (state == LUGE_LOG && end->row)
		end->row->block.last_ticks = luge_clock_ticks();
	*end = (struct luge_journal_end){ luge_room_settle(journal->directory, index, state),
					  aligned(HEADER + head.iov_len + body.iov_len) };
	return LUGE_LOSS_NONE;
}

/* Its segments have the serial in place of a stream. */
static void free_fragments(struct luge_directory *directory, uint32_t serial)
{
	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);)
		if (at.claim.state == LUGE_NAMES && at.row->block.stream == serial)
			luge_segment_free(directory, at.row, at.claim);
}

static enum luge_loss add_fragments(struct luge_journal *journal, struct iovec head,
				    struct iovec body)
{
	struct luge_directory *directory = journal->directory;
	const size_t room = directory->segment_size - HEADER - sizeof(struct luge_fragment_chunk);
	const size_t whole = head.iov_len + body.iov_len;
	const struct luge_journal_end before = journal->names;
	/* The first fragment has the chunk's head with it. */
	struct {
		struct luge_fragment_chunk fragment;
		char head[sizeof(struct luge_module_chunk)];
	} start = { .fragment = { .serial = luge_file_new_serial(directory->file),
				  .whole_size = (uint32_t)whole } };
	enum luge_loss loss = LUGE_LOSS_NONE;

	/* It would push out everything else, and still not fit. */
	if (whole / room >= directory->tables[LUGE_TABLE_SEGMENTS].most_rows)
		return LUGE_LOSS_MAX_SIZE;
	memcpy(start.head, head.iov_base, head.iov_len);
	for (size_t at = 0; !loss && at < whole; at += room) {
		const size_t size = whole - at < room ? whole - at : room;
		const size_t of_head = at ? 0 : head.iov_len;

		start.fragment.chunk = luge_file_chunk(directory->file, LUGE_CHUNK_FRAGMENT,
						       sizeof start.fragment + size);
		start.fragment.offset = (uint32_t)at;
		loss = begin_segment(
			journal, LUGE_NAMES,
			(struct iovec){ &start, sizeof start.fragment + of_head },
			(struct iovec){ (char *)body.iov_base + (at + of_head - head.iov_len),
					size - of_head });
		if (!loss && journal->names.row)
			journal->names.row->block.stream = start.fragment.serial;
	}
	if (loss) {
		free_fragments(directory, start.fragment.serial);
		journal->names = before;
	}
	return loss;
}

enum luge_loss luge_journal_add(struct luge_journal *journal, struct iovec head, struct iovec body)
{
	const uint32_t type = ((const struct luge_chunk *)head.iov_base)->type;
	const bool is_log = type == LUGE_CHUNK_NOTE || type == LUGE_CHUNK_SWITCH;
	/* Most processes need one segment for all. */
	struct luge_journal_end *end = is_log && journal->log.row ? &journal->log : &journal->names;

	if (!fits(journal, HEADER, head, body))
		return add_fragments(journal, head, body);
	if (!end->row || !fits(journal, end->used, head, body))
		return begin_segment(journal, is_log ? LUGE_LOG : LUGE_NAMES, head, body);

	const enum luge_loss loss =
		luge_segment_extend(journal->directory, end->row, end->used, head, body);

	if (!loss)
		end->used = aligned(end->used + head.iov_len + body.iov_len);
	return loss;
}

enum luge_loss luge_journal_begin(struct luge_journal *journal, struct luge_owner names,
				  struct iovec head, struct iovec body)
{
	struct luge_directory *directory = journal->directory;
	const bool is_small = fits(journal, HEADER, head, body);
	const struct iovec nothing = { 0 };
	uint32_t index;

	if (directory->self.row)
		return luge_journal_add(journal, head, body);
	luge_members_need(directory, names, luge_clock_ticks() + directory->second);

	const enum luge_loss loss =
		take_segment(journal, is_small ? head : nothing, is_small ? body : nothing, &index);

	if (loss)
		return loss;
	luge_member_join(directory, index, ((const struct luge_process_chunk *)head.iov_base)->pid,
			 names);
	journal->names = (struct luge_journal_end){
		luge_segment_row(directory, index),
		aligned(HEADER + (is_small ? head.iov_len + body.iov_len : 0))
	};
	luge_room_trim(directory);
	return is_small ? LUGE_LOSS_NONE : luge_journal_add(journal, head, body);
}
