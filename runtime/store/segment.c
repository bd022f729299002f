#include "runtime/store/segment.h"

#include "runtime/port/os.h"
#include "runtime/store/growth.h"

#include <string.h>
#include <unistd.h>

/* From the low end: the owner's process and row, a count of the changes, and the state. */
enum { ROW_SHIFT = 32, CHANGES_SHIFT = 52, STATE_SHIFT = 60 };
enum { ROW_MASK = (1 << (CHANGES_SHIFT - ROW_SHIFT)) - 1, CHANGES_MASK = 0xff };

struct luge_claim luge_claim_of(const struct luge_segment_row *row)
{
	const uint64_t word = row->claim;

	return (struct luge_claim){ (enum luge_state)(word >> STATE_SHIFT),
				    { word >> ROW_SHIFT & ROW_MASK, (uint32_t)word },
				    word };
}

bool luge_claim_change(struct luge_segment_row *row, struct luge_claim from, enum luge_state state,
		       struct luge_owner owner)
{
	const uint64_t changes = ((from.word >> CHANGES_SHIFT) + 1) & CHANGES_MASK;

	return atomic_compare_exchange_strong(
		&row->claim, &from.word,
		(uint64_t)state << STATE_SHIFT | changes << CHANGES_SHIFT |
			(uint64_t)owner.row << ROW_SHIFT | owner.process);
}

bool luge_claim_has_pid(const struct luge_directory *directory, struct luge_claim claim)
{
	return claim.state == LUGE_JOINING &&
	       claim.owner.row == (directory->pid_namespace & ROW_MASK);
}

static bool make_busy(const struct luge_directory *directory, struct luge_segment_row *row,
		      struct luge_claim from)
{
	if (directory->self.row)
		return luge_claim_change(row, from, LUGE_BUSY, directory->self);
	return luge_claim_change(
		row, from, LUGE_JOINING,
		(struct luge_owner){ directory->pid_namespace & ROW_MASK, luge_os_process_id() });
}

bool luge_segment_next(struct luge_directory *directory, struct luge_segment_search *search)
{
	while (search->next < luge_segment_count(directory)) {
		search->index = search->next++;
		search->row = luge_segment_row(directory, search->index);
		if (search->row) {
			search->claim = luge_claim_of(search->row);
			return true;
		}
	}
	return false;
}

static enum luge_state state_if_of(const struct luge_segment_row *row, struct luge_owner owner)
{
	const struct luge_claim claim = luge_claim_of(row);

	return claim.state >= LUGE_RUNNING && claim.owner.process == owner.process ? claim.state
										   : LUGE_FREE;
}

struct luge_segment_row *luge_owner_row(struct luge_directory *directory, struct luge_owner owner)
{
	struct luge_segment_row *row = luge_segment_row(directory, owner.row - 1);

	return row && state_if_of(row, owner) ? row : NULL;
}

/* One that this process cannot see may well be running. */
enum luge_state luge_owner_state(struct luge_directory *directory, struct luge_owner owner)
{
	const struct luge_segment_row *row = luge_segment_row(directory, owner.row - 1);

	return row ? state_if_of(row, owner) : LUGE_RUNNING;
}

/* The search goes on where the last one ended, so segments that were freed together are taken
 * together, and mostly lie side by side. */
uint32_t luge_segments_take_free(struct luge_directory *directory, uint32_t written, uint32_t *rows,
				 uint32_t count)
{
	struct luge_shared_directory *shared = directory->shared;
	int32_t expected = shared->free_segments;
	const uint32_t total = expected > 0 ? luge_segment_count(directory) : 0;
	const uint32_t first = shared->next_to_search;
	uint32_t taken = 0;
	bool saw_free = false;

	for (uint32_t step = 0; step < total && taken < count && (int32_t)taken < expected;
	     step++) {
		const uint32_t index = (first + step) % total;
		struct luge_segment_row *row = luge_segment_row(directory, index);

		if (!row || !row->offset)
			continue;

		const struct luge_claim claim = luge_claim_of(row);

		saw_free |= claim.state == LUGE_FREE;
		if (claim.state != LUGE_FREE || row->written < written ||
		    !make_busy(directory, row, claim))
			continue;
		rows[taken++] = index;
		shared->free_segments--;
		shared->next_to_search = index + 1;
	}
	if (total && !saw_free)
		atomic_compare_exchange_strong(&shared->free_segments, &expected, 0);
	return taken;
}

/* Another process may take one first. */
enum luge_loss luge_segments_take_new(struct luge_directory *directory, uint32_t *rows,
				      uint32_t *count)
{
	uint32_t taken = 0;

	while (!taken) {
		const enum luge_loss loss = luge_grow(directory, rows, count);

		if (loss)
			return loss;
		for (uint32_t i = 0; i < *count; i++) {
			struct luge_segment_row *row = luge_segment_row(directory, rows[i]);

			if (!row)
				return LUGE_LOSS_IO_ERROR;
			if (make_busy(directory, row, (struct luge_claim){ 0 }))
				rows[taken++] = rows[i];
		}
	}
	*count = taken;
	return LUGE_LOSS_NONE;
}

static struct luge_segment_chunk empty_header(const struct luge_directory *directory)
{
	return (struct luge_segment_chunk){
		.chunk = luge_file_chunk(directory->file, LUGE_CHUNK_SEGMENT,
					 directory->segment_size),
	};
}

static enum luge_loss write_to(struct luge_directory *directory, struct luge_segment_row *row,
			       uint32_t at, struct iovec *parts, size_t count)
{
	const uint64_t offset = row->offset;
	size_t end = at;

	for (size_t i = 0; i < count; i++)
		end += parts[i].iov_len;

	const enum luge_loss loss =
		offset ? luge_file_write(directory->file, parts, count, offset + at)
		       : LUGE_LOSS_IO_ERROR;

	if (!loss && end > row->written)
		row->written = (uint32_t)end;
	return loss;
}

static enum luge_loss write_header(struct luge_directory *directory, struct luge_segment_row *row,
				   struct luge_segment_chunk header)
{
	return write_to(directory, row, 0, &(struct iovec){ &header, sizeof header }, 1);
}

/* So that nothing stale lies between a chunk and the next. */
static struct iovec padding_after(uint32_t used)
{
	return luge_file_zeros(-used % LUGE_CHUNK_ALIGN);
}

/* The content goes behind a header that says it is empty, and only then does the header say more.
 */
enum luge_loss luge_segment_fill(struct luge_directory *directory, struct luge_segment_row *row,
				 const struct luge_segment_filling *filling)
{
	struct luge_segment_chunk header = empty_header(directory);
	struct iovec parts[] = { { &header, sizeof header },
				 filling->head,
				 filling->body,
				 padding_after(luge_filling_size(filling)) };
	const enum luge_loss loss = write_to(directory, row, 0, parts, 4);

	if (loss)
		return loss;
	header.generation = ++directory->shared->last_generation;
	header.used = luge_filling_size(filling);
	header.holds = filling->holds;
	header.first_ticks = filling->block.first_ticks;
	header.last_ticks = filling->block.last_ticks;
	row->block = filling->block;
	return write_header(directory, row, header);
}

enum luge_loss luge_segment_extend(struct luge_directory *directory, struct luge_segment_row *row,
				   uint32_t at, struct iovec head, struct iovec body)
{
	uint32_t used = (uint32_t)(at + head.iov_len + body.iov_len);
	struct iovec parts[] = { head, body, padding_after(used) };
	const enum luge_loss loss = write_to(directory, row, at, parts, 3);

	return loss ? loss
		    : write_to(directory, row, offsetof(struct luge_segment_chunk, used),
			       &(struct iovec){ &used, sizeof used }, 1);
}

void luge_segment_give_back(struct luge_directory *directory, struct luge_segment_row *row)
{
	row->holder = (struct luge_holder){ 0 };
	row->block = (struct luge_span_of_stream){ 0 };
	memset(&row->process, 0, sizeof row->process);
	if (luge_claim_change(row, luge_claim_of(row), LUGE_FREE, (struct luge_owner){ 0 }))
		directory->shared->free_segments++;
}

bool luge_segment_free(struct luge_directory *directory, struct luge_segment_row *row,
		       struct luge_claim claim)
{
	if (!make_busy(directory, row, claim))
		return false;
	if (row->written && write_header(directory, row, empty_header(directory))) {
		luge_claim_change(row, luge_claim_of(row), claim.state, claim.owner);
		return false;
	}
	luge_segment_give_back(directory, row);
	return true;
}
