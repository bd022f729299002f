#include "runtime/process/environment.h"

#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/features/control/control.h"
#include "runtime/port/environment.h"
#include "runtime/record/session.h"
#include "runtime/registry/module.h"

#include <luge.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "LUGE_OPTIONS="
#define FORMER_VARIABLE "LUGE_INITIAL="

_Static_assert(sizeof FORMER_VARIABLE == sizeof VARIABLE, "one name is written over the other");

enum { MOST_VARIABLES = 4096 };

/* A program that sets its title writes it over the strings that the kernel gave it. It finds their
 * end by following the variables from each string to the next, as nginx and PostgreSQL do, or by
 * taking the last variable's. So the kernel's string stays among the variables, under another name,
 * and `setting`, which lies elsewhere, goes into a longer array as the last but one. */
static void keep_room_for_title(char *former, char *setting)
{
	static char *variables[MOST_VARIABLES + 2 + LUGE_OS_ENVIRONMENT_TAIL];
	char **given = luge_os_environment();
	size_t count = 1;

	while (given[count])
		count++;
	if (count > MOST_VARIABLES)
		return;
	memcpy((void *)variables, (void *)given, count * sizeof *given);
	variables[count - 1] = setting;
	variables[count] = given[count - 1];
	memcpy(former, FORMER_VARIABLE, sizeof FORMER_VARIABLE - 1);
	luge_os_set_environment(variables);
}

/* The array that holds `slot` changes in any case, since main() may still be given that one. */
static void replace_variable(char **slot, char *setting)
{
	char **first = luge_os_environment();

	/* A program that has copied its variables, as Perl does, may also free them. */
	if (!luge_os_is_initial_variable(*slot)) {
		char *copy = malloc(strlen(setting) + 1);

		if (copy)
			*slot = memcpy(copy, setting, strlen(setting) + 1);
		return;
	}
	keep_room_for_title(*slot, setting);
	if (!slot[1] && slot != first) {
		*slot = slot[-1];
		slot--;
	}
	*slot = setting;
}

/* Programs that this one runs inherit the variable. It is replaced by one that names this run and
 * its file, and leaves out whatever has already drawn a warning. */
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
	if (strcmp(*slot, setting) != 0)
		replace_variable(slot, setting);
}

static bool has_sleds(void)
{
	luge_modules_hold(NULL, NULL, NULL);
	return luge_module_next(NULL);
}

static void warn(const char *item, const char *problem, void *context)
{
	(void)item;
	(void)context;
	luge_warn("LUGE_OPTIONS: %s", problem);
}

/* Tracing without a limit that was asked for could slow a service many times over, or fill its
 * disk. Only `control` stays, here and for the programs that this one runs. */
static void refuse_to_trace(struct luge_options *options)
{
	const bool control = options->control;

	luge_warn("LUGE_OPTIONS may have lost a limit, so the program runs untraced%s",
		  control ? "; control is on" : "");
	luge_options_init(options);
	options->control = control;
}

static void start(char **slot, struct luge_recording *recording)
{
	struct luge_options *options = &recording->options;

	luge_options_init(options);

	const enum luge_options_verdict verdict =
		luge_options_read(options, *slot + strlen(VARIABLE), warn, NULL);

	if (options->sleds_only && !has_sleds())
		return;
	if (verdict == LUGE_OPTIONS_LACK_LIMIT)
		refuse_to_trace(options);
	if (options->control)
		luge_control_keep_on();
	if (options->output || options->ring) {
		if (luge_session_start(recording, -1))
			luge_warn("%s; the program runs untraced", luge_error());
	} else if (verdict == LUGE_OPTIONS_GOOD) {
		if (options->control)
			return;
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
