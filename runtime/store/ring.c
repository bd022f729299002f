#include "runtime/store/ring.h"

#include "runtime/base/clock.h"
#include "runtime/store/incidents.h"

enum { HEADER = sizeof(struct luge_segment_chunk) };

static struct luge_segment_chunk *segment_of(const struct luge_block *block)
{
	return (struct luge_segment_chunk *)block->chunk - 1;
}

/* How many of the segments, from the first on, lie side by side in the file. */
static uint32_t count_adjacent(const struct luge_block *blocks, uint32_t count, size_t size)
{
	uint32_t run = 1;

	while (run < count && blocks[run].row->offset == blocks[0].row->offset + run * size)
		run++;
	return run;
}

enum luge_loss luge_ring_map(struct luge_directory *directory, enum luge_need need,
			     struct luge_block *blocks, uint32_t *count, uint8_t *pages,
			     size_t size)
{
	struct luge_events_chunk head = {
		.chunk = luge_file_chunk(directory->file, LUGE_CHUNK_EVENTS, size - HEADER),
		.live = 1
	};
	struct luge_room_request request = {
		.need = need,
		.filling = { .holds = LUGE_SEGMENT_LIVE,
			     .head = { &head, sizeof head },
			     .body = luge_file_zeros(size - HEADER - sizeof head) },
		.count = *count < LUGE_MOST_AT_ONCE ? *count : LUGE_MOST_AT_ONCE,
	};
	enum luge_loss loss = luge_room_take(directory, &request);
	const uint32_t taken = loss ? 0 : request.count;

	*count = 0;
	for (uint32_t i = 0; i < taken; i++) {
		blocks[i] = (struct luge_block){
			.chunk = (void *)(pages + i * size + HEADER),
			.capacity = luge_block_capacity(size - HEADER),
			.row = luge_room_settle(directory, request.rows[i], LUGE_RING),
		};
		if (!blocks[i].row)
			return LUGE_LOSS_IO_ERROR;
	}
	while (!loss && *count < taken) {
		const uint32_t run = count_adjacent(blocks + *count, taken - *count, size);

		loss = luge_file_map(directory->file, pages + *count * size, run * size,
				     blocks[*count].row->offset);
		*count += loss ? 0 : run;
	}
	for (uint32_t i = *count; i < taken; i++)
		luge_segment_free(directory, blocks[i].row, luge_claim_of(blocks[i].row));
	if (*count && size > LUGE_SMALLEST_BLOCK)
		luge_os_unlock_pages(pages, *count * size);
	return *count ? LUGE_LOSS_NONE : loss;
}

enum luge_loss luge_ring_widen(struct luge_directory *directory, struct luge_block *block,
			       uint8_t *pages)
{
	const uint32_t size = directory->segment_size;
	const uint32_t before = (uint32_t)(HEADER + luge_block_size(block));
	enum luge_loss loss = luge_segment_extend(
		directory, block->row, before, luge_file_zeros(size - before), luge_file_zeros(0));

	if (!loss)
		loss = luge_file_map(directory->file, pages, size, block->row->offset);
	if (loss)
		return loss;
	luge_os_unlock_pages(pages, size);
	block->chunk = (void *)(pages + HEADER);
	block->chunk->chunk.size = size - HEADER;
	block->capacity = luge_block_capacity(size - HEADER);
	return LUGE_LOSS_NONE;
}

void luge_ring_stamp(const struct luge_block *block, uint64_t first_ticks, uint64_t last_ticks)
{
	struct luge_segment_chunk *segment = segment_of(block);

	segment->first_ticks = block->row->block.first_ticks = first_ticks;
	/* Release: a reader of the file that finds the block ended finds all of its records. */
	__atomic_store_n(&segment->last_ticks, last_ticks, __ATOMIC_RELEASE);
	block->row->block.last_ticks = last_ticks;
}

void luge_ring_note_begun(struct luge_directory *directory, const struct luge_block *block)
{
	struct luge_segment_row *process = luge_owner_row(directory, directory->self);

	block->row->block.stream = block->chunk->thread.stream;
	if (process)
		process->process.seen_ticks = block->row->block.first_ticks;
}

void luge_ring_retire(struct luge_directory *directory, struct luge_segment_row *row)
{
	row->block.copied_ticks = luge_clock_ticks();
	if (!row->block.last_ticks)
		row->block.last_ticks = row->block.copied_ticks;
	luge_claim_change(row, luge_claim_of(row), LUGE_KEPT, directory->self);
}

static struct luge_holder holder_of(struct luge_directory *directory,
				    struct luge_span_of_stream span)
{
	/* Any incident that wants it will do, so there is no need to know which are priceless. */
	const struct luge_standing standing = { .last_number = directory->shared->last_slow_call };

	return luge_incidents_wanting(directory, &standing, directory->self.process, span);
}

enum luge_loss luge_ring_keep(struct luge_directory *directory, const struct luge_block *block)
{
	const struct luge_span_of_stream span = block->row->block;

	if (span.first_ticks > directory->wanted_until_ticks || !holder_of(directory, span).number)
		return LUGE_LOSS_NONE;

	struct luge_events_chunk head = *block->chunk;
	const size_t size = block->used * sizeof(uint32_t);
	struct luge_room_request request = {
		.need = LUGE_NEED_TO_KEEP,
		.filling = { LUGE_SEGMENT_KEPT,
			     { &head, sizeof head },
			     { luge_block_words(block), size },
			     span },
		.count = 1,
	};

	head.chunk.size = (uint32_t)(sizeof head + size);
	head.live = 0;

	const enum luge_loss loss = luge_room_take(directory, &request);
	struct luge_segment_row *row = loss ? NULL : luge_segment_row(directory, request.rows[0]);

	if (!row) {
		luge_incidents_lose(directory, span, loss);
		/* Choosing among incidents is what max_size is for, and no failure. */
		return loss == LUGE_LOSS_MAX_SIZE ? LUGE_LOSS_NONE : loss;
	}
	luge_incident_hold(directory, holder_of(directory, span), row);
	row->block.copied_ticks = luge_clock_ticks();
	luge_room_settle(directory, request.rows[0], LUGE_KEPT);
	return LUGE_LOSS_NONE;
}
