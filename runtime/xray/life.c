#include "runtime/xray/life.h"

#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/xray/basic.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/message.h"
#include "runtime/xray/modes.h"
#include "runtime/xray/objects.h"
#include "runtime/xray/settings.h"

#include <string.h>

#define LONGEST_THRESHOLD_US 1000000000000U

static const struct luge_xray_mode *const modes[] = { &luge_xray_basic, &luge_xray_fdr,
						      &luge_xray_profiling };

static bool is_starting;
static bool has_logged;
static bool may_advise; /* the options were this process's own */
static const char *chosen_mode;

uint64_t luge_xray_ticks(uint64_t microseconds)
{
	return (uint64_t)((double)luge_xray_clamp(microseconds, 0, LONGEST_THRESHOLD_US) * 1000 *
			  luge_clock_ticks_per_ns());
}

void luge_xray_register_modes(void)
{
	static bool has_registered;

	if (has_registered)
		return;
	has_registered = true;
	for (size_t i = 0; i < LUGE_XRAY_MODES; i++) {
		const struct luge_xray_mode *mode = modes[i];
		const luge_handler handler = luge_xray_bare(mode->handler);

		__xray_log_register_mode(mode->name,
					 (XRayLogImpl){ mode->init, mode->finalize,
							(void (*)(int32_t, XRayEntryType))handler,
							mode->flush });
	}
}

void luge_xray_note_logging(void)
{
	has_logged = true;
}

bool luge_xray_is_starting(void)
{
	return is_starting;
}

static const char *mode_in(const struct luge_xray_options *options)
{
	if (*options->mode)
		return options->mode;
	if (options->fdr_log)
		return luge_xray_fdr.name;
	return options->naive_log ? luge_xray_basic.name : NULL;
}

/* The flight recorder is left for the program to initialise, with options of its own. */
static void start_mode(const char *name)
{
	if (__xray_log_select_mode(name) != XRAY_REGISTRATION_OK) {
		luge_warn(
			"xray_mode='%.100s' starts no log: the modes are xray-basic, xray-fdr and "
			"xray-profiling",
			name);
		may_advise = false;
		return;
	}
	chosen_mode = name;
	is_starting = true;
	if (strcmp(name, luge_xray_fdr.name) != 0)
		__xray_log_init_mode(name, "");
	is_starting = false;
}

static void start(const void *initialising, const char *defaults)
{
	luge_xray_read_settings(defaults);

	const struct luge_xray_options *options = luge_xray_settings();

	if (options->patch_premain)
		luge_xray_patch_on_arrival();
	luge_xray_hold(initialising, NULL, NULL);
	may_advise = true;
	if (options->verbosity && !luge_module_next(NULL))
		luge_xray_say("XRay instrumentation map missing. Not initializing XRay.");
	if (mode_in(options))
		start_mode(mode_in(options));
}

void luge_xray_boot(const void *initialising)
{
	const char *defaults = luge_os_default_xray_options();
	struct luge_engine_hold hold;

	if ((!luge_xray_variable(LUGE_XRAY_GENERAL) && !(defaults && *defaults)) ||
	    luge_engine_enter(&hold))
		return;
	start(initialising, defaults);
	luge_engine_leave(&hold);
}

void luge_xray_image_loaded(const void *address)
{
	if (!luge_xray_is_awake())
		return;
	luge_xray_hold(address, NULL, NULL);
	luge_basic_hook_exits();
}

/* Only now is it certain that the program has not made up for what the options left out. */
static void advise(void)
{
	if (chosen_mode && !has_logged)
		luge_warn(
			"there is no XRay log: xray_mode=%s only selects the mode, and the program "
			"must call __xray_log_init_mode()",
			chosen_mode);
	else if (chosen_mode && !luge_xray_has_patched())
		luge_warn("XRay logged nothing, as nothing was patched: add patch_premain=true to "
			  "XRAY_OPTIONS");
	else if (luge_xray_settings()->patch_premain && !luge_xray_has_had_handler())
		luge_warn("there is no XRay log: add xray_mode=xray-basic to XRAY_OPTIONS");
}

void luge_xray_exiting(void)
{
	if (may_advise && luge_xray_object_count())
		advise();
	for (size_t i = 0; has_logged && i < LUGE_XRAY_MODES; i++)
		modes[i]->exiting();
}

void luge_xray_thread_ending(void)
{
	luge_basic_thread_ending();
}

void luge_xray_forked(void)
{
	may_advise = false;
	for (size_t i = 0; has_logged && i < LUGE_XRAY_MODES; i++)
		modes[i]->forked();
}
