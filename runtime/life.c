#include "runtime/life.h"

#include "runtime/clock.h"
#include "runtime/demangle/demangle.h"
#include "runtime/engine.h"
#include "runtime/environment.h"
#include "runtime/event/append.h"
#include "runtime/modes/budget.h"
#include "runtime/modes/control.h"
#include "runtime/record/session.h"
#include "runtime/thread.h"
#include "runtime/xray/life.h"

#include <errno.h>

/* The first priority that is open to programs: ahead of their constructors, and after their
 * destructors. */
#define OUTERMOST 101

void luge_life_update_services(void)
{
	luge_service_update(&luge_control_service);
	if (!luge_control_service.is_running)
		luge_control_end_live();
	luge_service_update(&luge_budget_service);
}

/* With nothing in the environment this only looks there. */
static void boot(const void *initialising)
{
	static bool has_booted;
	const int saved_errno = errno;

	if (has_booted)
		return;
	has_booted = true;
	luge_start_from_environment();
	luge_xray_boot(initialising);
	errno = saved_errno;
}

__attribute__((constructor(OUTERMOST))) static void construct(void)
{
	boot(NULL);
}

static bool has_globs(void)
{
	const struct luge_recording *recording = luge_recording_active;

	return recording && recording->options.pattern_count;
}

void luge_image_loaded(const void *address)
{
	struct luge_engine_hold hold;

	/* The program's libraries are initialised ahead of the runtime, once libc has been. */
	if (luge_os_environment_slot(""))
		boot(address);
	if (!luge_engine_is_prepared())
		return;

	const uint64_t since = luge_clock_ticks();

	if (has_globs())
		luge_find_demangler();
	if (luge_engine_enter(&hold))
		return;
	luge_modules_hold(address, NULL, NULL);
	luge_session_hook_calls();
	luge_xray_image_loaded(address);
	luge_engine_leave(&hold);
	luge_append_pause(since);
}

__attribute__((destructor(OUTERMOST))) static void note_exit(void)
{
	struct luge_engine_hold hold;

	if (!luge_engine_is_prepared() || luge_engine_enter(&hold))
		return;
	luge_xray_exiting();
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++)
		luge_session_exiting(&luge_recordings[slot]);
	luge_engine_leave(&hold);
}

void luge_find_demangler(void)
{
	struct luge_quiet quiet;

	luge_quiet_begin(&quiet);
	luge_demangle_find_cxx();
	luge_quiet_end(&quiet);
}

void luge_life_forked(void)
{
	luge_recording_forget_users();
	luge_threads_forked();
	luge_xray_forked();
	luge_service_forget(&luge_control_service);
	luge_service_forget(&luge_budget_service);
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++)
		luge_session_forked(&luge_recordings[slot]);
}

/* No command is waiting to end a live recording in the child. */
void luge_life_resume_in_child(void)
{
	luge_control_end_live();
	luge_life_update_services();
}
