#include "runtime/xray/event_sleds.h"

#include "runtime/base/contract.h"
#include "runtime/port/os.h"

struct luge_event_sled_lists luge_event_sled_lists;

void luge_event_sleds_init(void)
{
	luge_event_sled_lists.is_listed = luge_module_key_create(sizeof(bool));
}

static bool is_event(struct luge_site site)
{
	return site.kind >= LUGE_SLED_CUSTOM_EVENT;
}

/* Returns false if there is no memory. */
static bool list_module(const struct luge_module *module)
{
	const struct luge_patch_unit *unit = &module->unit;
	size_t count = 0;

	for (uint32_t i = 0; i < unit->sites.count; i++)
		count += is_event(luge_site_at(&unit->sites, i));
	if (!count)
		return true;

	struct luge_event_sleds *list =
		luge_os_allocate(sizeof *list + count * sizeof *list->sleds);

	if (!list)
		return false;
	for (uint32_t i = 0, function = 0; i < unit->sites.count; i++) {
		const struct luge_site site = luge_site_at(&unit->sites, i);

		function += i == unit->functions[function + 1].first_site;
		if (is_event(site))
			list->sleds[list->count++] =
				(struct luge_event_sled){ site.address - module->image.bias,
							  function };
	}
	list->module = module;
	list->next = luge_event_sled_lists.first;
	luge_event_sled_lists.first = list;
	return true;
}

void luge_event_sleds_update(void)
{
	LUGE_ASSERT(luge_modules_are_held());
	for (struct luge_module *module = NULL; (module = luge_module_next(module));) {
		bool *is_listed = luge_module_state(module, luge_event_sled_lists.is_listed);

		if (!*is_listed)
			*is_listed = list_module(module);
	}
}
