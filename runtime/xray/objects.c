#include "runtime/xray/objects.h"

#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/event/dispatch.h"
#include "runtime/switching.h"

#include <luge.h>

struct object {
	struct luge_module *_Atomic module; /* NULL once it is known to be unloaded */
	_Atomic uint32_t functions;
	uint64_t left; /* its place in the order of unloading */
};

static struct object objects[LUGE_XRAY_OBJECTS];
static _Atomic size_t object_count;
static uint64_t unloads_seen;
static _Atomic bool is_awake;
static bool patches_on_arrival;
static bool has_patched;
static bool tracks_event_sleds;

bool luge_xray_is_awake(void)
{
	return is_awake;
}

void luge_xray_patch_on_arrival(void)
{
	patches_on_arrival = true;
}

size_t luge_xray_object_count(void)
{
	return object_count;
}

bool luge_xray_has_patched(void)
{
	return has_patched;
}

uint32_t luge_xray_function_count(int32_t object)
{
	return (uint32_t)object < LUGE_XRAY_OBJECTS ? objects[object].functions : 0;
}

struct luge_module *luge_xray_object(int32_t object)
{
	return (uint32_t)object < LUGE_XRAY_OBJECTS ? objects[object].module : NULL;
}

int luge_xray_switch(struct luge_module *module, uint32_t first, uint32_t end, bool wanted)
{
	static int last_error;
	struct luge_use *uses = module->uses;

	has_patched |= wanted;
	for (uint32_t i = first; i < end; i++)
		uses[i].handler = wanted;

	const int error = luge_switch_functions(module, first, end);

	if (error && error != last_error)
		luge_warn("%s", luge_error());
	last_error = error;
	for (uint32_t i = first; error && i < end; i++)
		uses[i].handler = false;
	return error;
}

static bool is_event_sled(const struct luge_patch_unit *unit, uint32_t sled)
{
	return luge_sled_at(&unit->sleds, sled).kind >= LUGE_SLED_CUSTOM_EVENT;
}

/* The list stays with the module, and is still true when the same file comes back. */
static void list_event_sleds(struct luge_module *module)
{
	const struct luge_patch_unit *unit = &module->unit;
	size_t count = 0;

	for (uint32_t i = 0; i < unit->sleds.count; i++)
		count += is_event_sled(unit, i);

	struct luge_event_sleds *list =
		count ? luge_os_allocate(sizeof *list + count * sizeof *list->sleds) : NULL;

	for (uint32_t i = 0, function = 0; list && i < unit->sleds.count; i++) {
		function += i == unit->functions[function + 1].first_sled;
		if (is_event_sled(unit, i))
			list->sleds[list->count++] = (struct luge_event_sled){
				luge_sled_at(&unit->sleds, i).address - module->image.bias, function
			};
	}
	module->has_listed_event_sleds = list || !count;
	if (list) {
		list->module = module;
		list->next = luge_event_sleds;
		luge_event_sleds = list;
	}
}

void luge_xray_track_event_sleds(void)
{
	tracks_event_sleds = true;
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (!module->has_listed_event_sleds)
			list_event_sleds(module);
}

static void forget_unloaded(void)
{
	static uint64_t departures;

	for (int32_t number = 1; (size_t)number < object_count; number++) {
		const struct luge_module *module = objects[number].module;

		if (module && (!module->is_loaded || module->object != number)) {
			objects[number].module = NULL;
			objects[number].left = ++departures;
		}
	}
}

/* A fresh one while there are any, then that of the library that has been gone longest, else -1. */
static int32_t free_number(void)
{
	int32_t oldest = -1;

	if (object_count < LUGE_XRAY_OBJECTS)
		return object_count ? (int32_t)object_count : 1;
	for (int32_t number = 1; number < LUGE_XRAY_OBJECTS; number++)
		if (!objects[number].module &&
		    (oldest < 0 || objects[number].left < objects[oldest].left))
			oldest = number;
	return oldest;
}

static void give_number(struct luge_module *module)
{
	static bool has_warned;
	const int32_t number = module->image.is_program ? 0 : free_number();

	if (number < 0) {
		if (!has_warned)
			luge_warn(
				"XRay's ids have room for %d libraries at once; %.200s is left out",
				LUGE_XRAY_OBJECTS - 1, module->image.name);
		has_warned = true;
		return;
	}
	module->object = number;
	objects[number].functions = module->unit.count;
	objects[number].module = module;
	if (object_count <= (size_t)number)
		object_count = (size_t)number + 1;
	if (patches_on_arrival)
		luge_xray_switch(module, 0, module->unit.count, true);
}

static void find_in_program(const struct luge_image *image, void *context)
{
	uintptr_t *address = context;

	if (image->is_program && luge_range_holds(image->span, *address))
		*address = 0;
}

static void note_unloads(uint64_t unloads, void *context)
{
	(void)context;
	unloads_seen = unloads;
}

struct visit {
	uintptr_t initialising;
	void (*work)(void *context);
	void *context;
};

static void catch_up(void *context)
{
	struct visit *visit = context;

	forget_unloaded();
	luge_images_hold(note_unloads, NULL);
	if (tracks_event_sleds)
		luge_xray_track_event_sleds();
	if (visit->initialising)
		luge_images_each(find_in_program, &visit->initialising);
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (module->object < 0 &&
		    (!visit->initialising || module->image.is_program ||
		     luge_range_holds(module->image.span, visit->initialising)))
			give_number(module);
	is_awake = true;
	if (visit->work)
		visit->work(visit->context);
}

bool luge_xray_hold(const void *initialising, void (*work)(void *context), void *context)
{
	struct visit visit = { (uintptr_t)initialising, work, context };
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return false;
	luge_modules_hold(NULL, catch_up, &visit);
	luge_engine_leave(&hold);
	return true;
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
		lookup->address =
			luge_sled_at(&module->unit.sleds, module->unit.functions[index].first_sled)
				.function;
}

static void look_up_if_current(uint64_t unloads, void *context)
{
	if (unloads == unloads_seen)
		look_up(context);
}

uintptr_t luge_xray_function_address(int32_t object, int32_t function)
{
	struct lookup lookup = { object, function, 0 };
	struct luge_engine_hold hold;

	if (is_awake && !object) {
		look_up(&lookup);
	} else if (!luge_engine_enter(&hold)) {
		luge_images_hold(look_up_if_current, &lookup);
		luge_engine_leave(&hold);
	}
	if (!lookup.address)
		luge_xray_hold(NULL, look_up, &lookup);
	return lookup.address;
}
