#include "runtime/xray/event_sleds.h"

enum { LONGEST_EVENT_SLED = 36 };

/* A library that binds to trampolines of its own calls from those, and not from a sled. Any of its
 * functions may then be the source. */
static bool is_wanted_in(const struct luge_event_sleds *list, uintptr_t caller)
{
	const uintptr_t linked = caller - list->module->image.bias;
	uintptr_t nearest = UINTPTR_MAX;
	bool of_nearest = false;
	bool any = false;

	for (size_t i = 0; i < list->count; i++) {
		const bool is_wanted = list->module->uses[list->sleds[i].function].is_wanted_by_api;
		const uintptr_t distance = linked - list->sleds[i].address;

		if (distance && distance < nearest) {
			nearest = distance;
			of_nearest = is_wanted;
		}
		any |= is_wanted;
	}
	return nearest <= LONGEST_EVENT_SLED ? of_nearest : any;
}

bool luge_event_sled_is_wanted(uintptr_t caller)
{
	for (const struct luge_event_sleds *list = luge_event_sled_lists.first; list;
	     list = list->next)
		if (list->module->is_loaded && luge_range_holds(list->module->image.span, caller))
			return is_wanted_in(list, caller);
	return false;
}
