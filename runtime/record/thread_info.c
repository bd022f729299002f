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

/* Rounded up, so that a thread which has slept for hours is not said to have run. */
static uint16_t share_of(uint64_t ns, uint64_t whole_ns)
{
	return ns ? (uint16_t)(UINT16_MAX -
			       (uint16_t)((double)(whole_ns - ns) / (double)whole_ns * UINT16_MAX))
		  : 0;
}

/* No event may come to find the wait that the thread is in. Its counts are read without ordering:
 * if it changes them meanwhile, it has had an event, and the shares are then of next to no time. */
static void note_waiting(const struct luge_writer *writer, struct luge_stream_info *info)
{
	const struct luge_wait wait =
		writer->waits.usage.wall_ns ? luge_os_measure_thread(info->tid, writer->waits.usage)
					    : (struct luge_wait){ 0 };

	info->blocked_share = share_of(wait.blocked_ns, wait.wall_ns);
	info->preempted_share = share_of(wait.preempted_ns, wait.wall_ns);
}

void luge_thread_info_note_alive(const struct luge_recording *recording)
{
	const uint64_t now = luge_clock_ticks();

	LUGE_ASSERT(luge_lock_is_held());
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		const struct luge_writer *writer = luge_writer_of(thread, recording);
		struct luge_stream_info *info = stored_info(writer);
		const uint32_t tid = thread->tid;

		if (info && info->tid == tid && !thread->is_ending &&
		    luge_os_thread_is_alive(tid)) {
			luge_os_thread_name(tid, info->name);
			note_waiting(writer, info);
			info->alive_ticks = now;
		}
	}
}
