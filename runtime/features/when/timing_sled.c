#include "runtime/features/when/timing.h"

#include "runtime/base/clock.h"
#include "runtime/base/position.h"
#include "runtime/features/when/report.h"
#include "runtime/record/append.h"

/* Release, paired with the acquire in hangs() of hangs.c: whoever finds a call open finds its
 * fields too. The fence keeps the compiler from reading the clock any earlier. */
static void set_state(struct luge_watched_call *call, enum luge_watch_state state)
{
	atomic_store_explicit(&call->state, state, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
}

/* Takes the call from other threads, and returns what there is to report: `call` is NULL if it was
 * not slow. */
static struct luge_report close_call(struct luge_recording *recording,
				     struct luge_watched_call *call, enum luge_outcome outcome)
{
	set_state(call, LUGE_WATCH_CLOSING);

	const uint64_t now = luge_clock_ticks();

	return (struct luge_report){ recording,
				     luge_watch_is_slow(recording, call, now) ? call : NULL,
				     outcome, now };
}

static void settle(struct luge_recording *recording, struct luge_watched_call *call,
		   enum luge_outcome outcome, enum luge_watch_state state)
{
	struct luge_report report = close_call(recording, call, outcome);

	if (report.call)
		luge_on_side_stack(luge_report_own_call, &report);
	set_state(call, state);
}

/* For a call that is found to be off the stack. Only one that was thought to be running can have
 * been reported as hanging. */
static void give_up(struct luge_recording *recording, struct luge_watched_call *call)
{
	if (call->state == LUGE_WATCH_OPEN)
		settle(recording, call, LUGE_VANISHED, LUGE_WATCH_LEFT);
	else if (call->state == LUGE_WATCH_THROWN)
		set_state(call, LUGE_WATCH_LEFT);
}

/* Gives up the calls that an event at `position` shows to have been left, and returns the innermost
 * of the others. */
static struct luge_watched_call *give_up_below(struct luge_recording *recording,
					       struct luge_watch *watch, uint32_t position)
{
	struct luge_watched_call *call = luge_watch_innermost(watch);

	while (call && position - call->position < LUGE_LARGEST_STACK) {
		struct luge_watched_call *outer = luge_watch_outer(watch, call);

		give_up(recording, call);
		call = outer;
	}
	return call;
}

static void note_entry(struct luge_recording *recording, uint32_t id, uint32_t position,
		       unsigned trigger)
{
	const struct luge_local *local = luge_os_local();

	if (!local->thread || !(luge_when.triggers[recording->slot].seen & 1U << trigger))
		luge_on_side_stack(luge_report_sighting,
				   &(struct luge_sighting){ recording, trigger });

	struct luge_watch *watch = luge_watch_own(recording);

	if (!watch)
		return;
	luge_watch_set_innermost(watch, give_up_below(recording, watch, position));

	struct luge_watched_call *call = luge_watch_place(watch, position);

	give_up(recording, call);
	set_state(call, LUGE_WATCH_CLOSING);
	call->number = 0;
	call->position = position;
	call->id = id;
	call->suspensions = recording->suspensions - (luge_recordings.active != recording);
	call->trigger = (uint8_t)trigger;
	call->outer = watch->innermost;
	call->entered = luge_clock_ticks();
	/* A child of vfork goes by exec, and leaves its calls in its parent's memory. */
	set_state(call, local->vforking ? LUGE_WATCH_LEFT : LUGE_WATCH_OPEN);
	if (!local->vforking)
		luge_watch_set_innermost(watch, call);
}

/* A slow call stays LUGE_WATCH_CLOSING until finish_exit(). */
static struct luge_report begin_exit(struct luge_recording *recording, uint32_t id,
				     uint32_t position)
{
	struct luge_watch *watch = luge_watch_own(recording);
	struct luge_watched_call *call = watch ? luge_watch_find(watch, id, position) : NULL;

	if (!call)
		return (struct luge_report){ 0 };

	struct luge_watched_call *innermost = luge_watch_innermost(watch);

	if (innermost != call)
		innermost = give_up_below(recording, watch, position - 1);
	luge_watch_set_innermost(watch,
				 innermost == call ? luge_watch_outer(watch, call) : innermost);

	const struct luge_report report = close_call(recording, call, LUGE_RETURNED);

	if (!report.call)
		set_state(call, LUGE_WATCH_FREE);
	return report;
}

static void finish_exit(struct luge_report *report)
{
	if (!report->call)
		return;
	luge_on_side_stack(luge_report_own_call, report);
	set_state(report->call, LUGE_WATCH_FREE);
}

/* A call is timed from after its entry is stored until before its exit is, which leaves out the
 * refills that those may cause. It is reported last, since storing the exit may begin a block. */
void luge_when_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		     uint64_t argument, uint32_t *refused, unsigned trigger)
{
	const uint32_t id = luge_tag_id(tag);

	if ((tag & 3) == LUGE_KIND_ENTRY) {
		recording->sink->take(recording, tag, position, argument, refused);
		note_entry(recording, id, position, trigger);
		return;
	}

	struct luge_report report = begin_exit(recording, id, position);

	if (report.call) {
		const uint64_t entered = report.call->entered;
		const uint32_t words[] = { (uint32_t)entered, (uint32_t)(entered >> 32), id };

		luge_append_record(LUGE_RECORD_SLOW, words, 3, NULL, 0);
	}
	recording->sink->take(recording, tag, position, argument, refused);
	finish_exit(&report);
}

void luge_when_suspended_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
			       unsigned trigger)
{
	if ((tag & 3) == LUGE_KIND_ENTRY) {
		note_entry(recording, luge_tag_id(tag), position, trigger);
		return;
	}

	struct luge_report report = begin_exit(recording, luge_tag_id(tag), position);

	finish_exit(&report);
}

static struct luge_watch *watch_in(const struct luge_recording *recording)
{
	const bool has_triggers = recording->is_open && luge_when.triggers[recording->slot].seen;

	return has_triggers ? luge_watch_own(recording) : NULL;
}

/* A call that is over its threshold is slow, whether or not the exception will leave it. One that
 * an earlier exception may have left can no longer be told from one that runs. */
void luge_when_thrown(void)
{
	for (size_t slot = 0; slot < LUGE_SLOTS && !luge_os_local()->inside; slot++) {
		struct luge_recording *recording = &luge_recordings.slots[slot];
		struct luge_watch *watch = watch_in(recording);

		for (struct luge_watched_call *call = watch ? luge_watch_innermost(watch) : NULL;
		     call; call = luge_watch_outer(watch, call)) {
			if (call->state == LUGE_WATCH_OPEN)
				settle(recording, call, LUGE_UNWOUND, LUGE_WATCH_THROWN);
			else
				set_state(call, LUGE_WATCH_LEFT);
		}
	}
}

static void unwind(struct luge_recording *recording, struct luge_watch *watch, uint32_t position,
		   bool is_jump)
{
	struct luge_watched_call *call = luge_watch_innermost(watch);

	if (call && position - call->position < LUGE_LARGEST_STACK &&
	    luge_recordings.active == recording)
		luge_append_record(LUGE_RECORD_UNWIND, &position, 1, NULL, 0);
	while (call && call->position - position - 1 >= LUGE_LARGEST_STACK) {
		struct luge_watched_call *outer = luge_watch_outer(watch, call);
		const bool is_on_this_stack = position - call->position < LUGE_LARGEST_STACK;

		if (!is_on_this_stack && !is_jump)
			break;
		/* An exception that is caught was the latest, so it has left this call just now. */
		if (call->state == LUGE_WATCH_OPEN || !is_jump)
			settle(recording, call, LUGE_UNWOUND, LUGE_WATCH_LEFT);
		else
			set_state(call, LUGE_WATCH_LEFT);
		call = outer;
	}
	luge_watch_set_innermost(watch, call);
	for (; call && !is_jump; call = luge_watch_outer(watch, call))
		if (call->state == LUGE_WATCH_THROWN)
			settle(recording, call, LUGE_RUNNING_STILL, LUGE_WATCH_OPEN);
}

void luge_when_unwound(uint32_t position, bool is_jump)
{
	for (size_t slot = 0; slot < LUGE_SLOTS && !luge_os_local()->inside; slot++) {
		struct luge_recording *recording = &luge_recordings.slots[slot];
		struct luge_watch *watch = watch_in(recording);

		if (watch)
			unwind(recording, watch, position, is_jump);
	}
}

void luge_when_all_unwound(void)
{
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++) {
		struct luge_recording *recording = &luge_recordings.slots[slot];
		struct luge_watch *watch = watch_in(recording);

		for (size_t i = 0; watch && i < LUGE_WATCHED_CALLS; i++)
			if (watch->calls[i].state == LUGE_WATCH_OPEN)
				settle(recording, &watch->calls[i], LUGE_UNWOUND, LUGE_WATCH_LEFT);
	}
}
