#include "runtime/features/snapshot/snapshot.h"

#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/record/thread_info.h"
#include "runtime/record/writer.h"
#include "runtime/store/block_copy.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int luge_snapshot_check(void)
{
	const struct luge_recording *recording = luge_own_recording();

	LUGE_ASSERT(luge_lock_is_held());
	if (recording->is_open && recording->options.ring)
		return 0;
	return luge_fail(recording->is_open ? -EINVAL : -ENOENT,
			 "there is no flight recorder to save: record with the option ring=SIZE");
}

static bool copy_rings(struct luge_block_copies *copies, const struct luge_recording *recording,
		       uint64_t since)
{
	size_t room = 0;

	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		const struct luge_writer *writer = luge_writer_of(thread, recording);

		if (writer)
			room += luge_block_copies_room(&writer->blocks);
	}
	if (!luge_block_copies_open(copies, room))
		return false;
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		const struct luge_writer *writer = luge_writer_of(thread, recording);

		if (writer)
			luge_block_copies_add(copies, &writer->blocks, since);
	}
	return true;
}

static enum luge_loss copy_chunk(struct luge_file *file, struct luge_file *source, uint64_t at,
				 size_t size)
{
	void *bytes = luge_os_allocate(size);
	enum luge_loss loss = LUGE_LOSS_NONE;

	if (!bytes)
		return LUGE_LOSS_NO_MEMORY;
	/* One that is cut short is another process's, which is still writing it or was killed. */
	if (luge_file_read(source, bytes, size, at) == (ssize_t)size)
		loss = luge_file_append(file, bytes, size, NULL, 0);
	munmap(bytes, size);
	return loss;
}

/* Copies every chunk but those of events: for this process, and for all that joined the run before
 * it, since it may have inherited names from any of them. The source is read and not mapped: on a
 * full tmpfs, even looking at a gap in a mapping would fault. */
static enum luge_loss copy_descriptions(struct luge_file *file, struct luge_file *source)
{
	enum luge_loss loss = LUGE_LOSS_NONE;
	struct luge_chunk chunk;

	for (uint64_t at = sizeof *file->header; !loss;) {
		const ssize_t got = luge_file_read(source, &chunk, sizeof chunk, at);

		if (got != sizeof chunk)
			return got < 0 ? LUGE_LOSS_NO_ACCESS : LUGE_LOSS_NONE;

		const bool is_chunk = chunk.magic == LUGE_CHUNK_MAGIC && chunk.size >= sizeof chunk;

		if (is_chunk && chunk.type != LUGE_CHUNK_EVENTS && chunk.process <= source->process)
			loss = copy_chunk(file, source, at, chunk.size);
		at = (at + (is_chunk ? chunk.size : 1) + LUGE_CHUNK_ALIGN - 1) &
		     -(uint64_t)LUGE_CHUNK_ALIGN;
	}
	return loss;
}

/* 0 for a time before the recording began. */
static uint64_t ticks_at(const struct luge_recording *recording, uint64_t ns)
{
	const struct luge_clock_pair now = luge_clock_pair();
	const double ago = ns < now.ns ? (double)(now.ns - ns) * luge_clock_ticks_per_ns() : 0;

	return ns > recording->file.header->start.ns && ago < (double)now.ticks
		       ? now.ticks - (uint64_t)ago
		       : 0;
}

static enum luge_loss fill(struct luge_file *file, struct luge_recording *recording,
			   uint64_t since_ns)
{
	struct luge_file_header *header = file->header;
	const uint64_t since = ticks_at(recording, since_ns);
	struct luge_block_copies copies;

	*header = *recording->file.header;
	header->run_id = file->run_id;
	header->flags |= LUGE_FILE_SNAPSHOT;
	header->max_size = INT64_MAX;
	header->end = sizeof *header;
	header->since_ticks = since;
	file->process = recording->file.process;
	luge_thread_info_note_alive(recording);
	if (!copy_rings(&copies, recording, since))
		return LUGE_LOSS_NO_MEMORY;

	enum luge_loss loss = copy_descriptions(file, &recording->file);

	if (!loss)
		loss = luge_block_copies_write(&copies, file);
	luge_block_copies_close(&copies);
	return loss;
}

int luge_snapshot_write(int fd, uint64_t since_ns)
{
	/* Static, since a closed file keeps its header's page for the next opening. */
	static struct luge_file file;

	LUGE_ASSERT(luge_lock_is_held());

	const int error = luge_file_open(&file, fd);

	if (error)
		return luge_fail(error, "cannot write the snapshot: %s", strerror(-error));

	const enum luge_loss loss = fill(&file, luge_own_recording(), since_ns);

	luge_file_close(&file);
	if (loss)
		return luge_fail(loss == LUGE_LOSS_DISK_FULL ? -ENOSPC : -EIO,
				 "the snapshot is not whole: %s", luge_loss_text(loss));
	return 0;
}
