#include "runtime/features/when/report.h"

#include "runtime/base/spin_lock.h"
#include "runtime/record/writer.h"
#include "runtime/store/slow_calls.h"
#include "runtime/store/sweep.h"

static uint32_t flags_for(const struct luge_report *report)
{
	const struct luge_recording *recording = report->recording;
	const bool was_suspended = report->call->suspensions != recording->suspensions ||
				   luge_recordings.active != recording;

	return (report->outcome == LUGE_RUNNING_STILL ? LUGE_SLOW_RUNNING : 0) |
	       (report->outcome == LUGE_UNWOUND ? LUGE_SLOW_UNWOUND : 0) |
	       (was_suspended ? LUGE_SLOW_SUSPENDED : 0);
}

static struct luge_slow_call describe(const struct luge_report *report,
				      const struct luge_thread *thread)
{
	const struct luge_recording *recording = report->recording;
	const struct luge_writer *writer = luge_writer_of(thread, recording);

	return (struct luge_slow_call){
		.number = report->call->number,
		.start_ticks = report->call->entered,
		.end_ticks = report->now,
		.process = recording->file.process,
		.names = luge_description_names(&recording->description),
		.stream = writer && !writer->has_new_owner ? writer->stream.info.stream : 0,
		.pid = luge_process_id(),
		.tid = thread->tid,
		.id = report->call->id,
		.flags = flags_for(report),
		.trigger = report->call->trigger,
	};
}

/* A call that runs on competes for its history anew each time that its length has doubled. */
static void add(struct luge_directory *directory, const struct luge_report *report,
		const struct luge_thread *thread)
{
	struct luge_watched_call *call = report->call;
	struct luge_slow_call slow = describe(report, thread);
	const uint8_t bits = (uint8_t)(64 - __builtin_clzll((report->now - call->entered) | 1));
	const uint64_t threshold =
		luge_when.triggers[report->recording->slot].thresholds[call->trigger];

	if (slow.number && report->outcome == LUGE_RUNNING_STILL && bits == call->reported_bits) {
		luge_slow_calls_update(directory, &slow);
		return;
	}
	if (luge_slow_calls_add(directory, &slow, threshold))
		luge_sweep(directory);
	call->number = slow.number;
	call->reported_bits = bits;
}

/* With no directory, a call can only be counted, and only once. */
void luge_report_call(const struct luge_report *report, const struct luge_thread *thread)
{
	struct luge_recording *recording = report->recording;
	struct luge_directory *directory = &recording->description.directory;
	struct luge_watched_call *call = report->call;

	if (report->outcome == LUGE_VANISHED) {
		if (call->number)
			luge_slow_calls_retract(directory, call->number);
		call->number = 0;
	} else if (directory->shared) {
		add(directory, report, thread);
	} else if (report->outcome == LUGE_RETURNED) {
		luge_count(&recording->file.header->slow_calls, 1);
		luge_count(&recording->file.header->slow_skipped, 1);
	}
}

/* Getting here may have shown that the thread is in the child of a fork. */
void luge_report_own_call(void *context, struct luge_guard *guard)
{
	const struct luge_report *report = context;

	(void)guard;
	luge_recording_acquire();
	if (report->recording->is_open &&
	    luge_watch_is_slow(report->recording, report->call, report->now)) {
		struct luge_watch *watch = luge_watch_own(report->recording);

		luge_spin_lock(&watch->lock);
		luge_report_call(report, luge_os_local()->thread);
		luge_spin_unlock(&watch->lock);
	}
	luge_recording_release();
}

void luge_report_sighting(void *context, struct luge_guard *guard)
{
	const struct luge_sighting *sighting = context;
	struct luge_recording *recording = sighting->recording;
	const uint32_t bit = 1U << sighting->trigger;

	(void)guard;
	luge_recording_acquire();
	luge_thread_current();

	struct luge_shared_directory *shared =
		recording->is_open ? recording->description.directory.shared : NULL;

	/* Relaxed: the bit publishes nothing. */
	if (shared)
		__atomic_fetch_or(&shared->told.triggers_seen, bit, __ATOMIC_RELAXED);
	luge_when.triggers[recording->slot].seen |= bit;
	luge_recording_release();
}
