#include "runtime/modes/snapshot.h"

#include "patcher/code.h"
#include "runtime/clock.h"
#include "runtime/error.h"
#include "runtime/thread.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { TRIES = 8 };

/* Every ring is first copied to memory, since a busy thread outruns a write to a file. */
struct copies {
	uint8_t *bytes;
	size_t size;
	size_t used;
	uint64_t since_ticks;
};

static struct luge_recording *const recording = &luge_recordings[LUGE_SLOT_OWN];

int luge_snapshot_check(void)
{
	if (recording->is_open && recording->options.ring)
		return 0;
	return luge_fail(recording->is_open ? -EINVAL : -ENOENT,
			 "there is no flight recorder to save: record with the option ring=SIZE");
}

static uint32_t last_word(const volatile uint32_t *words, uint32_t capacity)
{
	while (capacity && !words[capacity - 1])
		capacity--;
	return capacity;
}

/* Blanks the records that their thread had not finished. Returns the words in use. */
static uint32_t keep_whole_records(uint32_t *words, uint32_t copied, uint32_t capacity)
{
	uint32_t used = 0;

	for (uint32_t at = 0; at < copied;) {
		const uint32_t size = luge_record_words(words[at]);

		if (size > capacity - at)
			break;
		if (size > 1 && !words[at + 1])
			memset(words + at, 0, size * sizeof *words);
		else if (words[at])
			used = at + size;
		at += size;
	}
	return used;
}

/* In a block that is being written, a word only ever changes from 0. So if a copy still equals the
 * block after every thread has passed a barrier, it is the block as it was at some instant. */
static uint32_t copy_words(const struct luge_block *block, uint32_t *copy)
{
	const uint32_t *words = luge_block_words(block);
	const bool is_settled = atomic_load_explicit(&block->ended, memory_order_acquire);
	const uint32_t count = last_word(words, block->capacity);

	for (int i = 0; i < TRIES; i++) {
		memcpy(copy, words, count * sizeof *words);
		if (!is_settled)
			luge_code_fence_threads();
		if (is_settled || !memcmp(copy, words, count * sizeof *words))
			return count;
	}
	return 0;
}

static size_t room_for(const struct luge_block *block)
{
	return sizeof *block->chunk + block->capacity * sizeof(uint32_t);
}

/* The sequence is read before and after, as in a seqlock: see reuse() in blocks.c. */
static void copy_block(struct copies *copies, const struct luge_block *block)
{
	const uint64_t sequence = __atomic_load_n(&block->chunk->sequence, __ATOMIC_ACQUIRE);
	const uint64_t ended = block->ended;
	struct luge_events_chunk *copy = (void *)(copies->bytes + copies->used);

	if (!sequence || (ended && ended < copies->since_ticks) ||
	    room_for(block) > copies->size - copies->used)
		return;
	*copy = *block->chunk;
	copy->live = copy_words(block, (uint32_t *)(copy + 1));
	atomic_thread_fence(memory_order_acquire);
	if (__atomic_load_n(&block->chunk->sequence, __ATOMIC_RELAXED) != sequence)
		copy->live = 0;
	copies->used += room_for(block);
}

/* Oldest first, to stay ahead of the thread. */
static void copy_ring(struct copies *copies, const struct luge_blocks *blocks)
{
	const uint32_t count = blocks->count;
	uint32_t newest = 0;

	for (uint32_t i = 1; i < count; i++)
		if (blocks->all[i].chunk->chunk.time.ticks >
			    blocks->all[newest].chunk->chunk.time.ticks &&
		    blocks->all[i].chunk->sequence)
			newest = i;
	for (uint32_t i = 1; i <= count; i++)
		copy_block(copies, &blocks->all[(newest + i) % count]);
}

static bool copy_rings(struct copies *copies)
{
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		const struct luge_writer *writer = luge_writer_of(thread, recording);

		if (writer && writer->blocks.count)
			copies->size += writer->blocks.count * room_for(writer->blocks.all);
	}
	/* Rings that are still growing, and new threads, may want more by the time they are
	 * reached. */
	const size_t expected = copies->size;

	copies->size = 2 * expected + LUGE_LARGEST_BLOCK;
	copies->bytes = luge_os_allocate(copies->size);
	if (!copies->bytes)
		return false;
	memset(copies->bytes, 0, expected);
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		const struct luge_writer *writer = luge_writer_of(thread, recording);

		if (writer)
			copy_ring(copies, &writer->blocks);
	}
	return true;
}

/* Until now, `live` has held the number of words copied. */
static enum luge_loss write_copies(const struct copies *copies, struct luge_file *file)
{
	enum luge_loss loss = LUGE_LOSS_NONE;

	for (size_t at = 0; at < copies->used && !loss;) {
		struct luge_events_chunk *copy = (void *)(copies->bytes + at);
		uint32_t *words = (uint32_t *)(copy + 1);
		const size_t room = copy->chunk.size - sizeof *copy;
		const size_t size =
			keep_whole_records(words, copy->live, (uint32_t)(room / 4)) * sizeof *words;

		at += copy->chunk.size;
		copy->chunk.size = (uint32_t)(sizeof *copy + size);
		copy->live = 0;
		if (size)
			loss = luge_file_append(file, copy, sizeof *copy, words, size);
	}
	return loss;
}

static enum luge_loss copy_chunk(struct luge_file *file, uint64_t at, size_t size)
{
	void *bytes = luge_os_allocate(size);
	enum luge_loss loss = LUGE_LOSS_NONE;

	if (!bytes)
		return LUGE_LOSS_NO_MEMORY;
	/* One that is cut short is another process's, which is still writing it or was killed. */
	if (luge_file_read(&recording->file, bytes, size, at) == (ssize_t)size)
		loss = luge_file_append(file, bytes, size, NULL, 0);
	munmap(bytes, size);
	return loss;
}

/* Processes, names and switches: this process's, and those of the ones before it, which include all
 * that it has inherited from. The file is read, not mapped: on a full tmpfs even looking at a gap
 * in it would fault. */
static enum luge_loss copy_descriptions(struct luge_file *file)
{
	enum luge_loss loss = LUGE_LOSS_NONE;
	struct luge_chunk chunk;

	for (uint64_t at = sizeof *file->header; !loss;) {
		const ssize_t got = luge_file_read(&recording->file, &chunk, sizeof chunk, at);

		if (got != sizeof chunk)
			return got < 0 ? LUGE_LOSS_NO_ACCESS : LUGE_LOSS_NONE;

		const bool is_chunk = chunk.magic == LUGE_CHUNK_MAGIC && chunk.size >= sizeof chunk;

		if (is_chunk && chunk.type != LUGE_CHUNK_EVENTS &&
		    chunk.process <= recording->file.process)
			loss = copy_chunk(file, at, chunk.size);
		at = (at + (is_chunk ? chunk.size : 1) + LUGE_CHUNK_ALIGN - 1) &
		     -(uint64_t)LUGE_CHUNK_ALIGN;
	}
	return loss;
}

static uint64_t ticks_at(uint64_t ns)
{
	const struct luge_clock_pair now = luge_clock_pair();
	const double ago = ns < now.ns ? (double)(now.ns - ns) * luge_clock_ticks_per_ns() : 0;

	return ns > recording->file.header->start.ns && ago < (double)now.ticks
		       ? now.ticks - (uint64_t)ago
		       : 0;
}

static enum luge_loss fill(struct luge_file *file, uint64_t since_ns)
{
	struct luge_file_header *header = file->header;
	struct copies copies = { .since_ticks = ticks_at(since_ns) };

	*header = *recording->file.header;
	header->run_id = file->run_id;
	header->flags |= LUGE_FILE_SNAPSHOT;
	header->max_size = INT64_MAX;
	header->end = sizeof *header;
	header->since_ticks = copies.since_ticks;
	file->process = recording->file.process;
	luge_threads_roll_call(recording);
	if (!copy_rings(&copies))
		return LUGE_LOSS_NO_MEMORY;

	enum luge_loss loss = copy_descriptions(file);

	if (!loss)
		loss = write_copies(&copies, file);
	munmap(copies.bytes, copies.size);
	return loss;
}

int luge_snapshot_write(int fd, uint64_t since_ns)
{
	static struct luge_file file;
	const int error = luge_file_open(&file, fd);

	if (error)
		return luge_fail(error, "cannot write the snapshot: %s", strerror(-error));

	const enum luge_loss loss = fill(&file, since_ns);

	luge_file_close(&file);
	if (loss)
		return luge_fail(loss == LUGE_LOSS_DISK_FULL ? -ENOSPC : -EIO,
				 "the snapshot is not whole: %s", luge_loss_text(loss));
	return 0;
}
