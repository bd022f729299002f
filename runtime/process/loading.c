#include "runtime/process/loading.h"

#include "runtime/base/clock.h"
#include "runtime/base/lock.h"
#include "runtime/record/append.h"
#include "runtime/record/demangle/demangle.h"
#include "runtime/record/feature.h"

static _Thread_local unsigned announcements;

static bool has_globs(void)
{
	const struct luge_recording *recording = luge_recordings.active;

	return recording && recording->options.pattern_count;
}

void luge_loading_catch_up(const void *initialising)
{
	struct luge_lock_hold hold;

	if (!luge_os_may(LUGE_CALLS_SET_UP))
		return;

	const uint64_t since = luge_clock_ticks();

	if (has_globs())
		luge_demangle_prepare();
	luge_lock(&hold);
	announcements += initialising != NULL;
	luge_modules_hold(initialising, NULL, NULL);
	LUGE_TELL_FEATURES(image_loaded, initialising);
	luge_unlock(&hold);
	luge_append_pause(since);
}

unsigned luge_loading_announcements(void)
{
	return announcements;
}
