#include "runtime/process/environment.h"

#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/features/control/control.h"
#include "runtime/record/session.h"
#include "runtime/registry/module.h"

#include <luge.h>
#include <string.h>

#define VARIABLE "LUGE_OPTIONS="

/* Programs that this one runs inherit the variable. It is replaced by one that names this run and
 * its file, and leaves out whatever has already drawn a warning. Only the slot changes, which needs
 * no malloc. */
static void pass_on(char **slot, struct luge_recording *recording)
{
	static char setting[sizeof VARIABLE + LUGE_OPTIONS_TEXT] = { 0 };
	struct luge_options *options = &recording->options;
	char problem[LUGE_PROBLEM_SIZE];

	if (recording->is_open && !options->run_id) {
		options->run_id = recording->file.run_id;
		luge_options_set(options, LUGE_OPTION_OUTPUT, recording->file.path, problem);
	}
	memcpy(setting, VARIABLE, strlen(VARIABLE) + 1);
	if (recording->is_open || options->control)
		luge_options_format(options, true, setting + strlen(VARIABLE), LUGE_OPTIONS_TEXT);
	if (!strcmp(*slot, setting))
		return;
	/* A program that sets its title takes the last variable's end for the end of the strings
	 * that the kernel gave it. Ours lies elsewhere, so it must not be the last. */
	if (!slot[1] && slot != luge_os_environment()) {
		*slot = slot[-1];
		slot--;
	}
	*slot = setting;
}

static bool has_sleds(void)
{
	luge_modules_hold(NULL, NULL, NULL);
	return luge_module_next(NULL);
}

static void start(char **slot, struct luge_recording *recording)
{
	struct luge_options *options = &recording->options;
	char problem[LUGE_PROBLEM_SIZE];

	luge_options_init(options);

	const bool is_good = luge_options_parse(options, *slot + strlen(VARIABLE), problem);

	if (!is_good)
		luge_warn("LUGE_OPTIONS: %s", problem);
	if (options->sleds_only && !has_sleds())
		return;
	if (options->control)
		luge_control_keep_on();
	if (options->output || options->ring) {
		if (luge_session_start(recording, -1))
			luge_warn("%s; the program runs untraced", luge_error());
	} else if (is_good && !options->control) {
		luge_warn("LUGE_OPTIONS names no output=FILE, so it starts no tracing");
	}
	pass_on(slot, recording);
}

bool luge_environment_has_options(void)
{
	char **slot = luge_os_environment_slot(VARIABLE);

	return slot && (*slot)[strlen(VARIABLE)] && !luge_os_is_privileged();
}

void luge_start_from_environment(void)
{
	char **slot = luge_os_environment_slot(VARIABLE);
	struct luge_lock_hold hold;

	luge_lock(&hold);
	if (slot && !luge_own_recording()->is_open)
		start(slot, luge_own_recording());
	luge_unlock(&hold);
	luge_features_update_threads(NULL);
}
