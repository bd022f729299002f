#include "runtime/record/refill.h"

#include "common/new_trace.h"
#include "runtime/clock.h"
#include "runtime/modes/budget.h"
#include "runtime/thread.h"

#include <unistd.h>

enum {
	EPOCH_WORDS = 4,
	PAUSE_WORDS = 4,
	NAME_CHECK_NS = 10 * 1000 * 1000,
};

/* Moves what the cursor says into its block. */
static void disarm(struct luge_thread *thread, struct luge_quiet *quiet)
{
	const struct luge_writer *writer = thread->armed;
	const uintptr_t next = quiet->cursor >> 16;

	thread->armed = NULL;
	quiet->cursor = 0;
	quiet->fast_epoch = 0;
	if (!writer || !writer->serial)
		return;

	struct luge_block *block = writer->blocks.current;
	const size_t used = (next - (uintptr_t)luge_block_words(block)) / sizeof(uint32_t);

	block->used = used < block->capacity ? (uint32_t)used : block->capacity;
}

/* A record left blank would pin its block. It is in the current one unless a handler cut in. */
static void pad_abandoned(const struct luge_writer *writer, uint32_t *record, uint32_t words)
{
	const struct luge_block *blocks[] = { writer->blocks.current, writer->blocks.pins[0],
					      writer->blocks.pins[1] };

	for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++) {
		const uint32_t *start = blocks[i] ? luge_block_words(blocks[i]) : NULL;

		if (!start || record < start || record + words > start + blocks[i]->used)
			continue;
		for (uint32_t j = 0; j < words; j++)
			if (!record[j])
				record[j] = luge_other_head(LUGE_RECORD_PAD, 1);
	}
}

/* Returns whether the events from now on belong to another stream. */
static bool change_stream(struct luge_writer *writer, struct luge_recording *recording)
{
	struct luge_local *local = luge_os_local();
	const bool had_stream = !writer->has_new_owner;
	const uint32_t pid = local->vforking ? (uint32_t)getpid() : luge_process_id();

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
	/* Release: a snapshot that sees the sequence sees the header, and so does a crash. */
	__atomic_store_n(&chunk->sequence, ++writer->stream.sequence, __ATOMIC_RELEASE);
	writer->stored_info = &chunk->thread;
	writer->has_new_owner = false;
}

static uint64_t thread_cpu_ns(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return luge_timespec_ns(now);
}

static enum luge_loss make_room(struct luge_writer *writer, struct luge_recording *recording,
				uint32_t words)
{
	struct luge_block *block = writer->blocks.current;

	if (block && writer->has_new_owner)
		block->used = luge_block_measure(luge_block_words(block), block->capacity);

	const bool is_full =
		block && block->used + words + EPOCH_WORDS + PAUSE_WORDS + LUGE_CURSOR_SLACK >
				 block->capacity;

	const bool is_other_stream = change_stream(writer, recording);

	if (writer->stream.absences != recording->absences) {
		/* A gap in the sequence keeps the reader from matching calls across it. */
		writer->stream.absences = recording->absences;
		writer->stream.sequence++;
	} else if (!is_other_stream && !is_full) {
		return LUGE_LOSS_NONE;
	}

	const bool is_weighed = block && recording->options.budget;
	const uint64_t cpu_ns = is_weighed ? thread_cpu_ns() : 0;
	const uint32_t block_count = writer->blocks.count;

	if (is_weighed)
		luge_budget_sample(recording, block);

	const enum luge_loss loss =
		luge_blocks_advance(&writer->blocks, &writer->arena, recording, is_full);

	if (!loss)
		begin_block(writer);
	/* Only what throttling would save counts: not time off the CPU, nor mapping a block once.
	 */
	if (is_weighed && writer->blocks.count == block_count)
		recording->paused_ticks +=
			(uint64_t)((double)(thread_cpu_ns() - cpu_ns) * luge_clock_ticks_per_ns());
	return loss;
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

/* `generation` was read before the ids' width, so a change in between is seen at the next event. */
static void arm(struct luge_writer *writer, struct luge_recording *recording, uint32_t generation,
		uint64_t since, struct luge_quiet *quiet)
{
	struct luge_local *local = luge_os_local();
	struct luge_block *block = writer->blocks.current;
	const uint32_t id_bits = luge_module_id_bits();
	const uint32_t look_ahead = recording->options.ring ? block->chunk->chunk.size : 0;
	const uint64_t now = luge_clock_ticks();
	const uint64_t pause = now > since ? now - since : 0;

	/* A fork has wiped it. */
	if (!luge_hot.check_mask)
		luge_hot.check_mask = luge_exit_check_mask(id_bits);
	if (luge_hot.look_ahead != look_ahead)
		luge_hot.look_ahead = look_ahead;
	put_record(block, LUGE_RECORD_EPOCH, now, now >> 32 | (uint64_t)id_bits << 32);
	put_record(block, LUGE_RECORD_PAUSE, now, pause);
	local->epoch = (uint32_t)(now >> 32) ^ generation;
	local->thread->armed = writer;
	quiet->fast_epoch = local->vforking ? 0 : local->epoch;
	quiet->cursor = (uint64_t)(uintptr_t)(luge_block_words(block) + block->used) << 16 |
			(CURSOR_ROOM + block->capacity - block->used - LUGE_CURSOR_SLACK);
}

static bool refill(struct luge_recording *recording, const struct luge_refill *request,
		   uint32_t generation, struct luge_quiet *quiet)
{
	bool is_fresh;
	struct luge_writer *writer = luge_writer_attach(
		recording, luge_blocks_arena_size(&recording->options), &is_fresh);

	if (!writer) {
		luge_recording_lose(recording, LUGE_LOSS_NO_MEMORY);
		return false;
	}
	disarm(luge_os_local()->thread, quiet);
	if (writer->is_losing)
		return false;
	pad_abandoned(writer, request->abandoned, request->words);

	const enum luge_loss loss = make_room(writer, recording, request->words);

	if (loss) {
		writer->is_losing = true;
		luge_recording_lose(recording, loss);
		return false;
	}
	arm(writer, recording, generation, request->since, quiet);
	return true;
}

void luge_refill(void *context, struct luge_quiet *quiet)
{
	struct luge_refill *request = context;
	const uint32_t generation = luge_hot.generation;
	struct luge_recording *recording = luge_recording_acquire();

	request->done = recording && !recording->options.profile &&
			refill(recording, request, generation, quiet);
	luge_recording_release();
}
