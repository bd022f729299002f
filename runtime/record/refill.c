#include "runtime/record/refill.h"

#include "runtime/base/clock.h"
#include "runtime/record/feature.h"
#include "runtime/record/writer.h"

#include <unistd.h>

enum {
	EPOCH_WORDS = 4,
	PAUSE_WORDS = 4,
	ARMING_WORDS = EPOCH_WORDS + LUGE_MOST_WAIT_WORDS + PAUSE_WORDS,
	NAME_CHECK_NS = 10 * 1000 * 1000,
	RETRY_NS = 10 * 1000 * 1000,
};

/* Takes the thread's cursor away, and notes in its block how far it had got. */
static void disarm(struct luge_writers *writers, struct luge_guard *guard)
{
	const struct luge_writer *writer = writers->armed;
	const uintptr_t next = guard->cursor >> 16;

	writers->armed = NULL;
	guard->cursor = 0;
	guard->fast_epoch = 0;
	if (!writer || !writer->serial || !writer->blocks.current)
		return;

	struct luge_block *block = writer->blocks.current;
	const size_t used = (next - (uintptr_t)luge_block_words(block)) / sizeof(uint32_t);

	block->used = used < block->capacity ? (uint32_t)used : block->capacity;
}

/* A new thread needs a stream of its own. So does a child of vfork, which borrows its parent's
 * writer and gives it back. Returns whether the events from now on belong to another stream. */
static bool change_stream(struct luge_writer *writer, struct luge_recording *recording)
{
	struct luge_local *local = luge_os_local();
	const bool had_stream = !writer->has_new_owner;
	const uint32_t pid = local->vforking ? luge_os_process_id() : luge_process_id();

	if (local->vforking && pid == luge_process_id()) {
		local->vforking = false;
		local->thread->tid = luge_os_thread_id();
	}
	if (had_stream && pid == writer->stream.info.pid)
		return false;
	if (!had_stream)
		writer->parent_stream.info.stream = 0;
	else if (writer->stream.info.pid == luge_process_id())
		writer->parent_stream = writer->stream;
	if (pid == luge_process_id() && writer->parent_stream.info.stream)
		writer->stream = writer->parent_stream;
	else
		luge_writer_new_stream(writer, recording);
	return true;
}

static void begin_block(struct luge_writer *writer)
{
	struct luge_events_chunk *chunk = writer->blocks.current->chunk;

	chunk->chunk.time = luge_clock_pair();
	if (writer->name_is_stale || chunk->chunk.time.ns - writer->named_at_ns > NAME_CHECK_NS) {
		writer->name_is_stale = false;
		writer->named_at_ns = chunk->chunk.time.ns;
		luge_os_thread_name(writer->stream.info.tid, writer->stream.info.name);
	}
	chunk->thread = writer->stream.info;
	chunk->id_bits = luge_module_id_bits();
	luge_blocks_begin(&writer->blocks, ++writer->stream.sequence);
	writer->stored_info = &chunk->thread;
	writer->has_new_owner = false;
}

/* A file that only grows gets no more room at max_size. Any other cause may pass. */
static void begin_losing(struct luge_writer *writer, const struct luge_recording *recording,
			 enum luge_loss loss)
{
	const bool is_final = loss == LUGE_LOSS_MAX_SIZE && !recording->options.ring;

	writer->is_losing = true;
	writer->retry_ticks =
		is_final ? UINT64_MAX
			 : luge_clock_ticks() + (uint64_t)(RETRY_NS * luge_clock_ticks_per_ns());
}

/* Returns false if the thread cannot store for now. */
static bool next_block(struct luge_writer *writer, struct luge_recording *recording, bool is_full)
{
	struct luge_blocks *blocks = &writer->blocks;
	const struct luge_block *last = blocks->current;
	const uint32_t count = blocks->count;

	if (last)
		LUGE_TELL_FEATURES(block_ending, recording, last);

	enum luge_loss loss = luge_description_store(&recording->description);

	if (!loss || !recording->options.ring)
		loss = luge_blocks_advance(blocks, is_full);
	if (loss)
		luge_recording_lose(recording, loss);
	if (blocks->current)
		begin_block(writer);
	else
		begin_losing(writer, recording, loss);
	if (last)
		LUGE_TELL_FEATURES(block_replaced, recording, blocks->count != count);
	return blocks->current;
}

static bool make_room(struct luge_writer *writer, struct luge_recording *recording, uint32_t words)
{
	struct luge_block *block = writer->blocks.current;

	if (block && writer->has_new_owner)
		block->used = luge_block_measure(luge_block_words(block), block->capacity);

	const bool is_full =
		block && block->used + words + ARMING_WORDS + LUGE_CURSOR_SLACK > block->capacity &&
		!luge_blocks_widen(&writer->blocks);
	const bool is_other_stream = change_stream(writer, recording);

	if (writer->stream.suspensions != recording->suspensions || writer->is_losing) {
		/* A gap in the sequence keeps the reader from matching calls across it. */
		writer->stream.suspensions = recording->suspensions;
		writer->stream.sequence++;
		writer->is_losing = false;
	} else if (!is_other_stream && !is_full) {
		return true;
	}
	return next_block(writer, recording, is_full);
}

static void put_record(struct luge_block *block, enum luge_record_type type, uint64_t now,
		       uint64_t payload)
{
	volatile uint32_t *record = luge_block_words(block) + block->used;

	record[0] = luge_other_head(type, 4);
	record[2] = (uint32_t)payload;
	record[3] = (uint32_t)(payload >> 32);
	record[1] = (uint32_t)now | !(uint32_t)now;
	block->used += 4;
}

/* The wait is stamped with the start of the pause, unless that lies in another epoch. */
static void put_wait(struct luge_block *block, const struct luge_refill *request, uint64_t now)
{
	const uint32_t time = request->since >> 32 == now >> 32 ? (uint32_t)request->since : 0;

	if (!request->wait || !luge_wait_words(request->wait))
		return;
	luge_wait_put(luge_block_words(block) + block->used, request->wait,
		      time > LUGE_TIME_COARSE ? time : LUGE_TIME_COARSE + 1);
	block->used += luge_wait_words(request->wait);
}

/* Gives the thread a cursor into its block, after the records of the epoch, of any wait and of the
 * pause. The caller read `generation` before this reads the width of the ids, so if that grows in
 * between, the next event comes back here. */
static void arm(struct luge_writer *writer, uint32_t generation, const struct luge_refill *request,
		struct luge_guard *guard)
{
	struct luge_local *local = luge_os_local();
	struct luge_block *block = writer->blocks.current;
	const uint32_t id_bits = luge_module_id_bits();
	const uint32_t look_ahead = block->row ? writer->blocks.directory->segment_size : 0;
	const uint64_t now = luge_clock_ticks();
	const uint64_t pause = now > request->since ? now - request->since : 0;

	/* A fork has wiped it. */
	if (!luge_hot.check_mask)
		luge_hot.check_mask = luge_exit_check_mask(id_bits);
	if (luge_hot.look_ahead != look_ahead)
		luge_hot.look_ahead = look_ahead;
	put_record(block, LUGE_RECORD_EPOCH, now, now >> 32 | (uint64_t)id_bits << 32);
	put_wait(block, request, now);
	put_record(block, LUGE_RECORD_PAUSE, now, pause);
	local->tick = LUGE_NO_TICK;
	local->epoch = (uint32_t)(now >> 32) ^ generation;
	luge_writers_of(local->thread)->armed = writer;
	guard->fast_epoch = local->vforking ? 0 : local->epoch;
	guard->cursor = (uint64_t)(uintptr_t)(luge_block_words(block) + block->used) << 16 |
			(CURSOR_ROOM + block->capacity - block->used - LUGE_CURSOR_SLACK);
}

static void fill_ring(struct luge_writer *writer, struct luge_recording *recording)
{
	const enum luge_loss loss = luge_blocks_fill(&writer->blocks);

	if (loss)
		luge_recording_lose(recording, loss);
}

static bool refill(struct luge_recording *recording, const struct luge_refill *request,
		   uint32_t generation, struct luge_guard *guard)
{
	bool is_fresh;
	struct luge_writer *writer = luge_writer_attach(recording, &is_fresh);

	if (!writer) {
		luge_recording_lose(recording, LUGE_LOSS_NO_MEMORY);
		return false;
	}
	disarm(luge_writers_of(luge_os_local()->thread), guard);
	if (writer->is_losing && luge_clock_ticks() < writer->retry_ticks)
		return false;
	if (request->refused)
		luge_blocks_pad(&writer->blocks, request->refused, request->words);
	if (!make_room(writer, recording, request->words))
		return false;
	if (luge_clock_has_jumped())
		luge_recording_note(recording, LUGE_NOTE_CLOCK, "");
	if (request->fills_ring)
		fill_ring(writer, recording);
	/* What the thread has waited in here is part of the pause. */
	luge_waits_take(recording, &writer->waits, luge_clock_ticks(), false);
	arm(writer, generation, request, guard);
	return true;
}

void luge_refill(void *context, struct luge_guard *guard)
{
	struct luge_refill *request = context;
	const uint32_t generation = luge_hot.generation;
	struct luge_recording *recording = luge_recording_acquire();

	request->done = recording && recording->sink->has_blocks &&
			refill(recording, request, generation, guard);
	luge_recording_release();
}
