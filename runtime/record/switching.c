#include "runtime/record/switching.h"

#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/record/recording.h"

#include <errno.h>
#include <string.h>

/* Under the runtime lock. */
static struct {
	const struct luge_trampolines *trampolines;
	struct luge_targets targets; /* all zero until they are linked */
	bool has_told_of_fences;
} switching;

void luge_switching_init(const struct luge_trampolines *trampolines)
{
	switching.trampolines = trampolines;
}

/* Linking may write code, so it waits until something is to be patched. */
static int link_trampolines(void)
{
	LUGE_ASSERT(luge_lock_is_held());
	return luge_general_target(&switching.targets)
		       ? 0
		       : switching.trampolines->link(&switching.targets);
}

const struct luge_trampolines *luge_switching_trampolines(void)
{
	return link_trampolines() ? NULL : switching.trampolines;
}

/* Returns whether any function is to be on. */
static bool choose_routes(struct luge_module *module, uint32_t first, uint32_t end)
{
	const struct luge_recording *recording = luge_recording_to_serve();
	const enum luge_route exact = recording && luge_clock.source == LUGE_CLOCK_COUNTER
					      ? recording->sink->exact_route
					      : LUGE_ROUTE_GENERAL;
	const enum luge_route coarse = recording ? recording->sink->coarse_route : LUGE_ROUTE_OFF;
	const size_t slot = recording ? recording->slot : 0;
	const unsigned mask = recording ? 0xff : 0;
	const unsigned own_mask = luge_own_recording()->is_open ? 0xff : 0;
	const struct luge_use *uses = module->uses;
	struct luge_patch_function *functions = module->unit.functions;
	unsigned any = 0;

	for (uint32_t i = first; i < end; i++) {
		const unsigned use = uses[i].recording[slot] & mask;
		/* The process's own `when` goes on during a live recording. */
		const bool is_watched =
			luge_use_trigger(uses[i].recording[LUGE_SLOT_OWN] & own_mask) ||
			luge_use_trigger(use);
		enum luge_route route = uses[i].is_wanted_by_api || is_watched ? LUGE_ROUTE_GENERAL
									       : LUGE_ROUTE_OFF;

		if (!route && luge_use_records(use))
			route = use & LUGE_USE_COARSE ? coarse : exact;
		if (route && uses[i].captures[slot] & mask)
			route = LUGE_ROUTE_GENERAL;
		functions[i].wanted = (uint8_t)route;
		any |= route;
	}
	return any;
}

static int explain(int error, const struct luge_module *module)
{
	const char *name = *module->image.name ? module->image.name : "the program";

	if (error == -ERANGE)
		return luge_fail(error,
				 "cannot patch %.100s: there is no free memory within "
				 "branch range of its code",
				 name);
	return luge_fail(error, "cannot patch %.100s: %s%s", name, strerror(-error),
			 error == -EACCES || error == -EPERM
				 ? "; the system forbids writing code (MemoryDenyWriteExecute, "
				   "SELinux, the hardened runtime of macOS or the like)"
				 : "");
}

static void warn_of_obstacles(const struct luge_module *module)
{
	if (module->unit.at_breakpoints)
		luge_recording_warn(
			luge_recording_to_serve(),
			"%u functions of %s are not traced: a debugger has a breakpoint on "
			"their sleds",
			module->unit.at_breakpoints,
			*module->image.name ? module->image.name : "the program");
	if (module->unit.was_unfenced && !switching.has_told_of_fences) {
		switching.has_told_of_fences = true;
		luge_recording_warn(
			luge_recording_to_serve(),
			"this system refuses membarrier: while other threads run, it is not "
			"safe to start tracing, take a snapshot or flush an XRay log");
	}
}

int luge_switch_functions(struct luge_module *module, uint32_t first, uint32_t end)
{
	LUGE_ASSERT(luge_modules_are_held());

	const uint32_t refused = module->unit.refused;
	int error = choose_routes(module, first, end) ? link_trampolines() : 0;

	if (!error)
		error = luge_patch_apply(&module->unit, first, end, &switching.targets);
	if (!refused && module->unit.refused)
		luge_recording_warn(luge_recording_to_serve(),
				    "%u functions of %s are not traced: their sleds hold something "
				    "unexpected, such as a debugger's breakpoint",
				    module->unit.refused,
				    *module->image.name ? module->image.name : "the program");
	warn_of_obstacles(module);
	return error ? explain(error, module) : 0;
}

int luge_switch_all(void)
{
	int first_error = 0;

	for (struct luge_module *module = NULL; (module = luge_module_next(module));) {
		const int error = luge_switch_functions(module, 0, module->unit.count);

		first_error = first_error ? first_error : error;
	}
	return first_error;
}
