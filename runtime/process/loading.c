#include "runtime/process/loading.h"

#include "runtime/base/clock.h"
#include "runtime/base/lock.h"
#include "runtime/record/append.h"
#include "runtime/record/feature.h"

void luge_loading_catch_up(const void *initialising)
{
	struct luge_lock_hold hold;

	if (!luge_os_may(LUGE_CALLS_SET_UP))
		return;

	const uint64_t since = luge_clock_ticks();

	luge_lock(&hold);
	luge_modules_hold(initialising, NULL, NULL);
	LUGE_TELL_FEATURES(image_loaded, initialising);
	luge_unlock(&hold);
	luge_append_pause(since);
}
