#include "runtime/features/upkeep/upkeep.h"

#include "common/clock.h"
#include "runtime/base/lock.h"
#include "runtime/features/upkeep/idle_rings.h"
#include "runtime/features/upkeep/succession.h"
#include "runtime/record/session.h"
#include "runtime/registry/thread.h"

#include <unistd.h>

enum { NS_BETWEEN_TRIES = 1000000000 };

/* It may be in a signal handler. A child of vfork, or one of a raw fork that has had no event, has
 * only its parent's recordings. */
static void set_ended(bool has_ended)
{
	struct luge_guard guard;

	luge_guard_enter(&guard);
	luge_recording_acquire();

	const bool is_own = luge_os_process_id() == luge_process_id();

	if (is_own && has_ended)
		LUGE_TELL_FEATURES(leaving);
	for (size_t slot = 0; is_own && slot < LUGE_SLOTS; slot++) {
		struct luge_recording *recording = &luge_recordings.slots[slot];

		if (!recording->is_open)
			continue;
		/* With its first reading, this gives the rate of the process's counter. */
		if (has_ended && !recording->has_ended && recording->description.is_stored)
			luge_recording_note(recording, LUGE_NOTE_CLOCK, "");
		luge_session_set_ended(recording, has_ended);
	}
	luge_recording_release();
	luge_guard_leave(&guard);
}

static void before_leaving(void)
{
	set_ended(true);
}

static void after_failed_exec(void)
{
	set_ended(false);
}

/* The hooks stay once the recording has ended. */
static void hook_exits(struct luge_recording *active)
{
	if (active)
		luge_os_hook_exits(before_leaving, after_failed_exec);
}

static void image_loaded(const void *address)
{
	(void)address;
	hook_exits(luge_recordings.active);
}

static void catch_up(void)
{
	static _Atomic uint64_t next_try_ns;
	struct luge_lock_hold hold;

	if (!luge_own_recording()->lacks_names || luge_monotonic_ns() < next_try_ns)
		return;
	next_try_ns = luge_monotonic_ns() + NS_BETWEEN_TRIES;
	luge_lock(&hold);
	luge_session_catch_up(luge_own_recording());
	luge_unlock(&hold);
}

static void chores(void)
{
	catch_up();
	luge_succession_try();
	luge_idle_rings_give_back();
}

static void forking(void)
{
	luge_idle_rings_give_back();
	luge_session_forking(luge_own_recording());
}

const struct luge_feature luge_upkeep_feature = {
	.chores = chores,
	.forking = forking,
	.thread_ending = luge_idle_rings_give_back,
	.image_loaded = image_loaded,
	.active_changed = hook_exits,
};
