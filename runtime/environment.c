#include "runtime/environment.h"

#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/life.h"
#include "runtime/modes/control.h"
#include "runtime/module.h"
#include "runtime/record/session.h"

#include <errno.h>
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
	/* Programs that set their title take the last variable for the end of the kernel's strings.
	 */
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

void luge_start_from_environment(void)
{
	char **slot = luge_os_environment_slot(VARIABLE);
	struct luge_recording *recording = &luge_recordings[LUGE_SLOT_OWN];
	struct luge_engine_hold hold;

	if (!slot || !(*slot)[strlen(VARIABLE)] || luge_os_is_privileged())
		return;

	const int error = luge_engine_enter(&hold);

	/* Another copy of the runtime acts on the variable itself. */
	if (error && error != -EBUSY)
		luge_warn("%s; the program runs untraced", luge_error());
	if (error)
		return;
	if (!recording->is_open)
		start(slot, recording);
	luge_engine_leave(&hold);
	luge_life_update_services();
}
