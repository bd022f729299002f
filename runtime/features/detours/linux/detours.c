/* No thread may be among the instructions that a patch replaces. The runtime writes patches itself
 * only where that follows from when it does: before the program has threads, or before the image's
 * constructors run. They then stay. For a live recording the command stops the process and looks,
 * and afterwards undoes what it wrote. */
#include "runtime/features/detours/detours.h"

#include "common/glob.h"
#include "common/path.h"
#include "patcher/image/linux/mapping.h"
#include "patcher/sites/plan.h"
#include "patcher/write/code.h"
#include "runtime/features/detours/linux/planner.h"
#include "runtime/features/detours/linux/unwinding.h"
#include "runtime/port/os.h"

#include <sys/stat.h>

extern const char is_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

/* In each module: the recordings, by serial, that it has been dealt with for. */
struct progress {
	uint64_t written_for[LUGE_SLOTS];
	uint64_t warned_for;
};

/* Under the runtime lock. */
static struct {
	struct luge_module_key progress;
	bool has_plans;
	char real_path[PATH_MAX];
} detours;

void luge_detours_set_live_planner(int channel)
{
	luge_planner_set_live(channel);
}

static bool is_named(const struct luge_options *options, const char *path)
{
	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_MODULE &&
		    luge_glob_matches_file(options->pool + options->patterns[i].glob, path))
			return true;
	return false;
}

/* The path that `module=` names the image by, or NULL. It may be that of a link, or the real one.
 */
static const char *named_path(const struct luge_options *options,
			      const struct luge_image_file *file)
{
	const char *loaded_as = luge_image_loaded_as(file->image);

	if (!luge_options_count(options, LUGE_OPTION_MODULE))
		return NULL;
	if (is_named(options, file->path))
		return file->path;
	if (loaded_as && is_named(options, loaded_as))
		return loaded_as;
	return luge_mapping_path(file->image, detours.real_path) &&
			       is_named(options, detours.real_path)
		       ? detours.real_path
		       : NULL;
}

static bool has_compiled_sleds(void)
{
	for (const struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (!luge_plan_of(&module->unit.sites))
			return true;
	return false;
}

/* NULL if the recording does not take in that file. */
static const char *chosen_path(const struct luge_recording *recording,
			       const struct luge_image_file *file)
{
	const char *named = named_path(&recording->options, file);

	if (!named && file->image->is_program && luge_binary_is_traced_unasked(&file->binary) &&
	    !has_compiled_sleds())
		return file->path;
	return named;
}

/* A module keeps its plan, but not every later recording wants it. */
static bool is_chosen(struct luge_recording *recording, struct luge_module *module)
{
	struct luge_image_file file;

	if (recording->slot == LUGE_SLOT_OWN ||
	    !luge_image_file_open(&module->image, &module->file, &file))
		return true;

	const char *path = chosen_path(recording, &file);

	if (path)
		luge_planner_mention(recording, &file, base_name(path));
	luge_image_file_close(&file);
	return path || module->detoured;
}

static struct luge_plan *plan_for(const struct luge_image_file *file, void *context)
{
	struct luge_recording *recording = context;
	const char *path = chosen_path(recording, file);
	struct luge_plan *plan = path ? luge_planner_fetch(recording, file, base_name(path)) : NULL;

	detours.has_plans |= plan != NULL;
	return plan;
}

static struct luge_plan *plan_new_image(const struct luge_image_file *file, void *context)
{
	struct luge_plan *plan = NULL;

	(void)context;
	for (struct luge_recording *recording = luge_recordings.slots;
	     !plan && recording < luge_recordings.slots + LUGE_SLOTS; recording++)
		if (recording->is_open && luge_planner_serves(recording))
			plan = plan_for(file, recording);
	return plan;
}

static void find_sleds(struct luge_recording *recording)
{
	const bool has_globs = luge_options_count(&recording->options, LUGE_OPTION_MODULE);

	if (!luge_planner_serves(recording)) {
		if (has_globs && !recording->options.run_key)
			luge_recording_warn(recording,
					    "module needs 'luge record --module', since the "
					    "command is what prepares files without sleds");
		return;
	}
	if (has_globs || !has_compiled_sleds())
		luge_modules_plan(plan_for, recording, !has_globs);
}

/* With `control` a later recording may choose otherwise, and must need no debugger's rights.
 * Returns whether any patches are still to be written. */
static bool choose_functions(const struct luge_recording *recording,
			     const struct luge_module *module)
{
	const struct luge_plan *plan = luge_plan_of(&module->unit.sites);
	struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	bool any = false;

	for (uint32_t i = 0; i < plan->function_count; i++) {
		const bool is_wanted =
			(recording->options.control && recording->slot == LUGE_SLOT_OWN) ||
			module->uses[i].recording[recording->slot] & LUGE_USE_SELECTED;

		if (functions[i].state != LUGE_PLAN_PERMANENT)
			functions[i].state = is_wanted ? LUGE_PLAN_WANTED : LUGE_PLAN_UNWANTED;
		any |= functions[i].state == LUGE_PLAN_WANTED;
	}
	return any;
}

/* Returns how many functions it left alone, since their code is not what the file holds. */
static uint32_t write_wanted(struct luge_module *module)
{
	const struct luge_plan *plan = luge_plan_of(&module->unit.sites);
	struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	uint32_t changed = 0;

	for (struct luge_plan_function *function = functions;
	     function < functions + plan->function_count; function++) {
		if (function->state != LUGE_PLAN_WANTED)
			continue;
		if (luge_plan_matches(plan, function, plan->bias, false)) {
			luge_plan_write(plan, function, plan->bias, true);
			function->state = LUGE_PLAN_PERMANENT;
			module->detoured = function;
		} else {
			changed++;
		}
	}
	return changed;
}

static void write_patches(struct luge_recording *recording, struct luge_module *module,
			  const char *name)
{
	const struct luge_range *code = module->image.code;
	struct luge_code_window windows[LUGE_IMAGE_CODE_RANGES];
	size_t count = 0;
	int error = 0;

	while (!error && count < LUGE_IMAGE_CODE_RANGES && code[count].end) {
		windows[count].image = &module->image;
		error = luge_code_open(&windows[count], code[count], false);
		count += !error;
	}

	const uint32_t changed = error ? 0 : write_wanted(module);

	while (count) {
		luge_code_publish(&windows[--count]);
		luge_code_close(&windows[count]);
	}
	if (error)
		luge_recording_warn(recording, "cannot patch %s: %s", name, strerror(-error));
	if (changed)
		luge_recording_warn(recording,
				    "%u functions of %s are not traced: their code is not what the "
				    "file holds, as with a debugger's breakpoint",
				    changed, name);
}

/* The folder has a link for each thread, and two more. */
static bool is_only_thread(void)
{
	struct stat threads;

	return (&is_single_threaded && is_single_threaded) ||
	       (!stat("/proc/self/task", &threads) && threads.st_nlink == 3);
}

struct moment {
	struct luge_recording *recording;
	uintptr_t initialising;
	bool is_last_chance; /* no constructor will tell of the images that wait */
};

static void catch_up_module(const struct moment *moment, struct luge_module *module)
{
	struct luge_recording *recording = moment->recording;
	struct progress *progress = luge_module_state(module, detours.progress);
	const char *name = *module->image.name ? module->image.name : "the program";

	if (progress->written_for[recording->slot] == recording->serial)
		return;
	if (!is_chosen(recording, module) || !choose_functions(recording, module)) {
		/* Nothing is left to write. */
	} else if (recording->slot == LUGE_SLOT_LIVE) {
		luge_planner_have_written(recording, luge_plan_of(&module->unit.sites));
	} else if (luge_range_holds(module->image.span, moment->initialising) || is_only_thread()) {
		write_patches(recording, module, name);
	} else {
		if (moment->is_last_chance && progress->warned_for != recording->serial) {
			progress->warned_for = recording->serial;
			luge_recording_warn(
				recording,
				"%s is not traced: it has no sleds, and other threads may "
				"have been running it before luge heard of it",
				name);
		}
		return;
	}
	progress->written_for[recording->slot] = recording->serial;
}

static void catch_up(void *moment)
{
	luge_detours_hook_unwinders();
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (luge_plan_of(&module->unit.sites))
			catch_up_module(moment, module);
}

static void recording_starting(struct luge_recording *recording)
{
	if (detours.has_plans && luge_planner_serves(recording))
		catch_up(&(struct moment){ .recording = recording });
}

static void image_loaded(const void *address)
{
	for (struct luge_recording *recording = luge_recordings.slots;
	     detours.has_plans && recording < luge_recordings.slots + LUGE_SLOTS; recording++)
		if (recording->is_open && luge_planner_serves(recording))
			luge_modules_hold(
				NULL, catch_up,
				&(struct moment){ recording, (uintptr_t)address, !address });
}

static void module_added(struct luge_module *module)
{
	*(struct progress *)luge_module_state(module, detours.progress) = (struct progress){ 0 };
}

static void forked(void)
{
	luge_planner_set_live(-1);
}

static void init(void)
{
	detours.progress = luge_module_key_create(sizeof(struct progress));
	luge_modules_set_planner(plan_new_image);
}

const struct luge_feature luge_detours_feature = {
	.init = init,
	.module_added = module_added,
	.image_loaded = image_loaded,
	.find_sleds = find_sleds,
	.recording_starting = recording_starting,
	.forked = forked,
};
