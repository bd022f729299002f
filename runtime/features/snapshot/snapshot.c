#include "runtime/features/snapshot/snapshot.h"

#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/fork.h"
#include "runtime/base/lock.h"
#include "runtime/record/thread_info.h"
#include "runtime/record/writer.h"
#include "runtime/store/block_copy.h"
#include "runtime/store/journal_copy.h"

#include <errno.h>
#include <string.h>

static struct {
	pthread_mutex_t mutex; /* covers the rest */
	/* Static, since a closed file keeps its header's page for the next opening. */
	struct luge_file file;
	_Atomic bool is_writing;
} snapshots = { .mutex = PTHREAD_MUTEX_INITIALIZER };

void luge_snapshots_exclude(struct luge_guard *guard)
{
	LUGE_ASSERT(!luge_lock_is_held());
	luge_guard_enter(guard);
	luge_notice_fork();
	pthread_mutex_lock(&snapshots.mutex);
}

bool luge_snapshots_try_to_exclude(struct luge_guard *guard)
{
	luge_guard_enter(guard);
	if (!pthread_mutex_trylock(&snapshots.mutex))
		return true;
	luge_guard_leave(guard);
	return false;
}

void luge_snapshots_allow(struct luge_guard *guard)
{
	pthread_mutex_unlock(&snapshots.mutex);
	luge_guard_leave(guard);
}

int luge_snapshot_check(void)
{
	const struct luge_recording *recording = luge_own_recording();
	const bool is_open = recording->is_open;

	if (is_open && luge_file_is_cut_off(&recording->file))
		return luge_fail(-EIO,
				 "the rings are lost: the trace was cut short, or its disk failed");
	if (is_open && recording->options.ring)
		return 0;
	return luge_fail(is_open ? -EINVAL : -ENOENT,
			 "there is no flight recorder to save: record with the option ring=SIZE");
}

/* One ring at a time, so that it takes only as much memory as one does. */
static enum luge_loss copy_rings(struct luge_file *file, const struct luge_recording *recording,
				 uint64_t since)
{
	struct luge_block_copies copies = { 0 };
	enum luge_loss loss = LUGE_LOSS_NONE;

	for (struct luge_thread *thread = luge_thread_first(); thread && !loss;
	     thread = thread->next) {
		const struct luge_writer *writer = luge_writer_of(thread, recording);

		if (writer)
			loss = luge_blocks_copy(&copies, &writer->blocks, since, file);
	}
	luge_block_copies_free(&copies);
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
	const uint64_t end = header->end;
	struct luge_lock_hold hold;

	luge_lock(&hold);

	enum luge_loss loss = luge_description_store(&recording->description);

	luge_thread_info_note_alive(recording);
	luge_unlock(&hold);
	*header = *recording->file.header;
	header->run_id = file->run_id;
	header->flags |= LUGE_FILE_SNAPSHOT;
	header->max_size = INT64_MAX;
	header->end = end;
	header->since_ticks = since;
	file->process = recording->file.process;
	if (!loss)
		loss = copy_rings(file, recording, since);
	/* Afterwards, so that it has the names of whatever was loaded meanwhile. */
	return loss ? loss : luge_journal_copy(&recording->description.directory, file);
}

int luge_snapshot_write(int fd, uint64_t since_ns)
{
	LUGE_ASSERT(luge_is_guarded() && !luge_lock_is_held());

	const int error = luge_file_open(&snapshots.file, fd);

	if (error)
		return luge_fail(error, "cannot write the snapshot: %s", strerror(-error));
	snapshots.is_writing = true;

	const enum luge_loss loss = fill(&snapshots.file, luge_own_recording(), since_ns);

	snapshots.is_writing = false;
	luge_file_close(&snapshots.file);
	if (loss)
		return luge_fail(loss == LUGE_LOSS_DISK_FULL ? -ENOSPC : -EIO,
				 "the snapshot is not whole: %s", luge_loss_text(loss));
	return 0;
}

/* A child would keep the file of a snapshot that was under way, which would seem to be written for
 * as long as it lives. */
static void forked(void)
{
	snapshots.mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	if (atomic_exchange(&snapshots.is_writing, false))
		luge_file_close(&snapshots.file);
}

const struct luge_feature luge_snapshot_feature = { .forked = forked };
