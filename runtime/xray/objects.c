#include "runtime/xray/objects.h"

#include "common/llvm_log.h"
#include "patcher/sites/plan.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/record/switching.h"
#include "runtime/xray/event_sleds.h"
#include "runtime/xray/status.h"

#include <luge.h>

struct object {
	struct luge_module *_Atomic module; /* NULL once it is known to be unloaded */
	_Atomic uint32_t functions;
	uint64_t departure; /* its place in the order of unloading */
};

/* It changes under the runtime lock. What is atomic is also read without. */
static struct {
	struct object all[LUGE_LLVM_OBJECTS];
	_Atomic size_t count;
	_Atomic bool is_in_use;
	uint64_t unloads_seen;
	uint64_t departures;
	bool patches_on_arrival;
	bool tracks_event_sleds;
	/* So that a warning is not repeated. */
	bool has_run_out;
	int last_error;
} objects;

struct luge_module_key luge_xray_number_key;

void luge_xray_objects_init(void)
{
	luge_xray_number_key = luge_module_key_create(sizeof(int32_t));
}

void luge_xray_module_added(struct luge_module *module)
{
	*luge_xray_number_of(module) = -1;
}

bool luge_xray_is_in_use(void)
{
	return objects.is_in_use;
}

void luge_xray_patch_on_arrival(void)
{
	objects.patches_on_arrival = true;
}

size_t luge_xray_object_count(void)
{
	return objects.count;
}

uint32_t luge_xray_function_count(int32_t object)
{
	return (uint32_t)object < LUGE_LLVM_OBJECTS ? objects.all[object].functions : 0;
}

struct luge_module *luge_xray_object(int32_t object)
{
	return (uint32_t)object < LUGE_LLVM_OBJECTS ? objects.all[object].module : NULL;
}

int luge_xray_switch(struct luge_module *module, uint32_t first, uint32_t end, bool wanted)
{
	struct luge_use *uses = module->uses;

	luge_xray_status.has_patched |= wanted;
	for (uint32_t i = first; i < end; i++)
		uses[i].is_wanted_by_api = wanted;

	const int error = luge_switch_functions(module, first, end);

	if (error && error != objects.last_error)
		luge_warn("%s", luge_error());
	objects.last_error = error;
	for (uint32_t i = first; error && i < end; i++)
		uses[i].is_wanted_by_api = false;
	return error;
}

void luge_xray_track_event_sleds(void)
{
	objects.tracks_event_sleds = true;
	luge_event_sleds_update();
}

/* A module that was unloaded and has come back no longer has its number. */
static void forget_unloaded(void)
{
	for (int32_t number = 1; (size_t)number < objects.count; number++) {
		struct object *object = &objects.all[number];
		const struct luge_module *module = object->module;

		if (module && (!module->is_loaded || *luge_xray_number_of(module) != number)) {
			object->module = NULL;
			object->departure = ++objects.departures;
		}
	}
}

/* A fresh one while there are any, then that of the library that has been gone longest, else -1. */
static int32_t free_number(void)
{
	int32_t oldest = -1;

	if (objects.count < LUGE_LLVM_OBJECTS)
		return objects.count ? (int32_t)objects.count : 1;
	for (int32_t number = 1; number < LUGE_LLVM_OBJECTS; number++)
		if (!objects.all[number].module &&
		    (oldest < 0 || objects.all[number].departure < objects.all[oldest].departure))
			oldest = number;
	return oldest;
}

static void give_number(struct luge_module *module)
{
	const int32_t number = module->image.is_program ? 0 : free_number();

	if (number < 0) {
		if (!objects.has_run_out)
			luge_warn(
				"XRay's ids have room for %d libraries at once; %.200s is left out",
				LUGE_LLVM_OBJECTS - 1, module->image.name);
		objects.has_run_out = true;
		return;
	}
	*luge_xray_number_of(module) = number;
	objects.all[number].functions = module->unit.count;
	objects.all[number].module = module;
	if (objects.count <= (size_t)number)
		objects.count = (size_t)number + 1;
	if (objects.patches_on_arrival)
		luge_xray_switch(module, 0, module->unit.count, true);
}

static void note_unloads(uint64_t unloads, void *context)
{
	(void)context;
	objects.unloads_seen = unloads;
}

struct visit {
	uintptr_t initialising;
	void (*work)(void *context);
	void *context;
};

static void catch_up(void *context)
{
	struct visit *visit = context;

	LUGE_ASSERT(luge_modules_are_held());
	forget_unloaded();
	luge_images_hold(note_unloads, NULL);
	if (objects.tracks_event_sleds)
		luge_event_sleds_update();
	/* The program is initialised after its libraries, so then none has to wait for its turn. */
	if (luge_modules_program_holds(visit->initialising))
		visit->initialising = 0;
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (*luge_xray_number_of(module) < 0 && !luge_plan_of(&module->unit.sites) &&
		    (!visit->initialising || module->image.is_program ||
		     luge_range_holds(module->image.span, visit->initialising)))
			give_number(module);
	objects.is_in_use = true;
	if (visit->work)
		visit->work(visit->context);
}

void luge_xray_hold(const void *initialising, void (*work)(void *context), void *context)
{
	struct visit visit = { (uintptr_t)initialising, work, context };
	struct luge_lock_hold hold;

	luge_lock(&hold);
	luge_modules_hold(NULL, catch_up, &visit);
	luge_unlock(&hold);
}

struct lookup {
	int32_t object;
	int32_t function;
	uintptr_t address;
};

static void look_up(void *context)
{
	struct lookup *lookup = context;
	const struct luge_module *module = luge_xray_object(lookup->object);
	const uint32_t index = (uint32_t)lookup->function - 1;

	if (module && index < module->unit.count)
		lookup->address = luge_patch_function_address(&module->unit, index);
}

static void look_up_if_current(uint64_t unloads, void *context)
{
	if (unloads == objects.unloads_seen)
		look_up(context);
}

/* The program is never unloaded, so it needs no lock. A library must be held, but the modules need
 * scanning again only if something has been unloaded. */
uintptr_t luge_xray_function_address(int32_t object, int32_t function)
{
	struct lookup lookup = { object, function, 0 };
	struct luge_lock_hold hold;

	if (objects.is_in_use && !object) {
		look_up(&lookup);
	} else {
		luge_lock(&hold);
		luge_images_hold(look_up_if_current, &lookup);
		luge_unlock(&hold);
	}
	if (!lookup.address)
		luge_xray_hold(NULL, look_up, &lookup);
	return lookup.address;
}
