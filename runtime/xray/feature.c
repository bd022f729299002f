#include "runtime/xray/feature.h"

#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/xray/event_sleds.h"
#include "runtime/xray/logs/basic.h"
#include "runtime/xray/logs/fdr.h"
#include "runtime/xray/logs/profiling.h"
#include "runtime/xray/message.h"
#include "runtime/xray/modes.h"
#include "runtime/xray/objects.h"
#include "runtime/xray/settings.h"
#include "runtime/xray/status.h"

#include <string.h>

static const struct luge_xray_mode *const builtins[LUGE_XRAY_MODES] = { &luge_xray_basic,
									&luge_xray_fdr,
									&luge_xray_profiling };

static struct {
	struct luge_named_mode registered[LUGE_XRAY_MODES];
	const char *defaults;    /* the program's own options, or NULL */
	const char *chosen_mode; /* by the options */
	bool may_advise;         /* at exit, since this process has acted on the options */
} xray;

static void init(void)
{
	luge_xray_objects_init();
	luge_event_sleds_init();
	for (size_t i = 0; i < LUGE_XRAY_MODES; i++) {
		const struct luge_xray_mode *mode = builtins[i];
		const luge_handler handler = luge_xray_builtin(mode->handler);

		luge_log_group_init(mode->group);
		xray.registered[i] = (struct luge_named_mode){
			.name = mode->name,
			.calls = { mode->init, mode->finalize,
				   (void (*)(int32_t, XRayEntryType))handler, mode->flush },
		};
		luge_xray_modes_add(&xray.registered[i]);
	}
}

static const char *mode_in(const struct luge_xray_options *options)
{
	if (*options->mode)
		return options->mode;
	if (options->fdr_log)
		return luge_xray_fdr.name;
	return options->naive_log ? luge_xray_basic.name : NULL;
}

/* As in LLVM, xray-fdr is only selected. The program initialises it, with options of its own. */
static void start_mode(const char *name)
{
	if (luge_xray_select_mode(name) != XRAY_REGISTRATION_OK) {
		luge_warn(
			"xray_mode='%.100s' starts no log: the modes are xray-basic, xray-fdr and "
			"xray-profiling",
			name);
		xray.may_advise = false;
		return;
	}
	xray.chosen_mode = name;
	luge_xray_status.is_booting = true;
	if (strcmp(name, luge_xray_fdr.name) != 0)
		luge_xray_selected().calls.log_init(0, 0, (void *)"", 0);
	luge_xray_status.is_booting = false;
}

static bool wants_boot(void)
{
	xray.defaults = luge_xray_program_defaults();
	return luge_xray_variable(LUGE_XRAY_GENERAL) || (xray.defaults && *xray.defaults);
}

static void boot(const void *initialising)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	luge_xray_read_settings(xray.defaults);

	const struct luge_xray_options *options = luge_xray_settings();

	if (options->patch_premain)
		luge_xray_patch_on_arrival();
	luge_xray_hold(initialising, NULL, NULL);
	xray.may_advise = true;
	if (options->verbosity && !luge_module_next(NULL))
		luge_xray_say("XRay instrumentation map missing. Not initializing XRay.");
	if (mode_in(options))
		start_mode(mode_in(options));
	luge_unlock(&hold);
}

static void image_loaded(const void *address)
{
	if (!luge_xray_is_in_use())
		return;
	luge_xray_hold(address, NULL, NULL);
	luge_basic_hook_exits();
	luge_xray_watch_unwinding();
}

/* Says why the options led to no log. That waits until exit, since until then the program itself
 * may do what they left out. */
static void advise(void)
{
	if (xray.chosen_mode && !luge_xray_status.has_logged)
		luge_warn(
			"there is no XRay log: xray_mode=%s only selects the mode, and the program "
			"must call __xray_log_init_mode()",
			xray.chosen_mode);
	else if (xray.chosen_mode && !luge_xray_status.has_patched)
		luge_warn("XRay logged nothing, as nothing was patched: add patch_premain=true to "
			  "XRAY_OPTIONS");
	else if (luge_xray_settings()->patch_premain && !luge_xray_status.has_had_handler)
		luge_warn("there is no XRay log: add xray_mode=xray-basic to XRAY_OPTIONS");
}

static void exiting(void)
{
	if (xray.may_advise && luge_xray_object_count())
		advise();
	for (size_t i = 0; luge_xray_status.has_logged && i < LUGE_XRAY_MODES; i++)
		builtins[i]->exiting();
}

static void forked(void)
{
	xray.may_advise = false;
	for (size_t i = 0; luge_xray_status.has_logged && i < LUGE_XRAY_MODES; i++)
		builtins[i]->forked();
}

const struct luge_feature luge_xray_feature = {
	.init = init,
	.wants_boot = wants_boot,
	.boot = boot,
	.module_added = luge_xray_module_added,
	.image_loaded = image_loaded,
	.exiting = exiting,
	.thread_ending = luge_basic_thread_ending,
	.forked = forked,
};
