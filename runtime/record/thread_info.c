#include "runtime/record/thread_info.h"

#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/record/append.h"
#include "runtime/record/writer.h"

/* Where the file names the thread, or NULL. The recording must be kept open meanwhile. */
static struct luge_stream_info *stored_info(const struct luge_writer *writer)
{
	return writer && !writer->has_new_owner ? writer->stored_info : NULL;
}

void luge_thread_info_note_end(void)
{
	const struct luge_recording *recording = luge_recordings.active;
	const struct luge_writer *writer =
		recording ? luge_writer_of(luge_os_local()->thread, recording) : NULL;

	if (writer && !writer->is_losing)
		luge_append_record(LUGE_RECORD_THREAD_END, NULL, 0, NULL, 0);
}

void luge_thread_info_rename(struct luge_thread *thread)
{
	const struct luge_recording *recording = luge_recording_acquire();
	struct luge_writer *writer = recording ? luge_writer_of(thread, recording) : NULL;
	struct luge_stream_info *info = stored_info(writer);

	if (info) {
		luge_os_thread_name(thread->tid, info->name);
		writer->name_is_stale = true;
	}
	luge_recording_release();
}

void luge_thread_info_note_alive(const struct luge_recording *recording)
{
	const uint64_t now = luge_clock_ticks();

	LUGE_ASSERT(luge_lock_is_held());
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		struct luge_stream_info *info = stored_info(luge_writer_of(thread, recording));
		const uint32_t tid = thread->tid;

		if (info && info->tid == tid && !thread->is_ending &&
		    luge_os_thread_is_alive(tid)) {
			luge_os_thread_name(tid, info->name);
			info->alive_ticks = now;
		}
	}
}
