#include "runtime/registry/module.h"

#include "patcher/sites/plan.h"
#include "patcher/sites/providers.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/registry/key.h"

#include <string.h>

enum { GRANULE = 1 << LUGE_ID_GRANULE_BITS, MOST_SITES = 1 << 24 };

#define OUT_OF_REACH "the file has been deleted or replaced, or cannot be read"

struct luge_module *luge_module_index[1 << (LUGE_MAX_ID_BITS - LUGE_ID_GRANULE_BITS)];

static struct {
	struct luge_module *loaded;
	struct luge_module *unloaded; /* those with sleds, which may come back */
	struct luge_module *spare;
	size_t record_size;
	void (*added)(struct luge_module *module);
	luge_planner *planner;
	_Atomic uint32_t id_limit;
	uint64_t unloads_seen;
	struct luge_image_mark scanned;
	unsigned holds;
} modules = { .record_size = sizeof(struct luge_module), .id_limit = GRANULE };

struct luge_module_key luge_module_key_create(size_t size)
{
	LUGE_ASSERT(!modules.loaded);
	return (struct luge_module_key){ luge_key_reserve(&modules.record_size, size) };
}

uint32_t luge_module_id_limit(void)
{
	return modules.id_limit;
}

/* give_ids() fills in the index before it raises the limit. */
const struct luge_module *luge_module_at(uintptr_t address)
{
	for (uint32_t id = GRANULE; id < modules.id_limit;) {
		const struct luge_module *module = luge_module_of(id);

		if (module->is_loaded && (luge_range_holds(module->image.span, address) ||
					  luge_range_holds(module->unit.sites.stubs, address)))
			return module;
		id += (module->unit.count + GRANULE - 1) & -(uint32_t)GRANULE;
		id += module->unit.count ? 0 : GRANULE;
	}
	return NULL;
}

uint32_t luge_module_id_bits(void)
{
	return 32 - (uint32_t)__builtin_clz(modules.id_limit - 1);
}

void luge_modules_init(void (*added)(struct luge_module *module))
{
	modules.added = added;
}

void luge_modules_set_planner(luge_planner *planner)
{
	modules.planner = planner;
}

bool luge_modules_are_held(void)
{
	return luge_lock_is_held() && modules.holds;
}

struct luge_module *luge_module_next(const struct luge_module *module)
{
	LUGE_ASSERT(luge_lock_is_held());

	struct luge_module *next = module ? module->next : modules.loaded;

	while (next && !next->unit.count)
		next = next->next;
	return next;
}

bool luge_modules_program_holds(uintptr_t address)
{
	const struct luge_module *first = modules.loaded;

	return first && first->image.is_program && luge_range_holds(first->image.span, address);
}

static void push(struct luge_module **list, struct luge_module *module)
{
	module->next = *list;
	*list = module;
}

static struct luge_module *blank_module(void)
{
	enum { AT_ONCE = 32 };
	char *batch = modules.spare ? NULL : luge_os_allocate(AT_ONCE * modules.record_size);

	for (size_t i = 0; batch && i < AT_ONCE; i++)
		push(&modules.spare, (struct luge_module *)(batch + i * modules.record_size));

	struct luge_module *module = modules.spare;

	if (module) {
		modules.spare = module->next;
		memset(module, 0, modules.record_size);
	}
	return module;
}

static struct luge_module *returning_module(uint64_t identity, size_t site_count)
{
	for (struct luge_module **link = &modules.unloaded; identity && *link;
	     link = &(*link)->next) {
		struct luge_module *module = *link;

		if (module->identity == identity && module->unit.sites.count == site_count) {
			*link = module->next;
			memset(module->uses, 0, module->unit.count * sizeof *module->uses);
			return module;
		}
	}
	return NULL;
}

static bool give_ids(struct luge_module *module)
{
	const uint32_t bits = luge_module_id_bits();
	const uint32_t first = modules.id_limit;
	const uint32_t limit = (first + module->unit.count + GRANULE - 1) & ~(GRANULE - 1U);

	if (limit > 1U << LUGE_MAX_ID_BITS)
		return false;
	module->unit.first_id = first;
	for (uint32_t id = first; id < limit; id += GRANULE)
		luge_module_index[id >> LUGE_ID_GRANULE_BITS] = module;
	modules.id_limit = limit;
	/* Wider ids leave an exit's record fewer bits for its hash. The new generation makes every
	 * thread note that in its block before it meets such an id. */
	luge_hot.check_mask = luge_exit_check_mask(luge_module_id_bits());
	if (luge_module_id_bits() != bits)
		luge_new_generation();
	return true;
}

/* One allocation holds the unit's two arrays and the uses. A module that comes back has it, and its
 * ids, already. */
static void adopt_sites(struct luge_module *module, struct luge_sites sites, const char *path)
{
	struct luge_patch_unit *unit = &module->unit;
	const size_t unit_size =
		(sites.count + 1) * (sizeof *unit->functions + sizeof *unit->packed);
	const size_t size = unit_size + sites.count * sizeof *module->uses;
	char problem[LUGE_SITES_PROBLEM_SIZE];

	if (!unit->functions && sites.count < MOST_SITES)
		unit->functions = luge_os_allocate(size);
	if (!unit->functions) {
		luge_warn("%s is not traced: there is no memory for its sleds", path);
		return;
	}
	unit->packed = (int32_t *)(unit->functions + sites.count + 1);
	module->uses = (struct luge_use *)((char *)unit->functions + unit_size);
	unit->image = &module->image;
	unit->sites = sites;
	if (!luge_patch_unit_init(unit, problem))
		luge_warn("%s is not traced: %s", path, problem);
	else if (!unit->first_id && !give_ids(module))
		luge_warn("%s is not traced: the process has run out of function ids", path);
	if (!unit->first_id) {
		munmap(unit->functions, size);
		*unit = (struct luge_patch_unit){ 0 };
	}
}

static struct luge_sites planned_sites(const struct luge_image_file *file, luge_planner *planner,
				       void *context)
{
	struct luge_plan *plan = planner ? planner(file, context) : NULL;

	return plan ? luge_sites_of_plan(plan) : (struct luge_sites){ 0 };
}

void luge_modules_plan(luge_planner *planner, void *context, bool is_for_program)
{
	LUGE_ASSERT(luge_modules_are_held());
	for (struct luge_module *module = modules.loaded; module;
	     module = is_for_program ? NULL : module->next) {
		struct luge_image_file file;

		if (module->unit.count || module->file.size ||
		    !luge_image_file_open(&module->image, &module->file, &file))
			continue;

		const struct luge_sites sites = planned_sites(&file, planner, context);

		file.keeper = sites.count ? &module->file : NULL;
		luge_image_file_close(&file);
		if (sites.count)
			adopt_sites(module, sites, file.path);
	}
}

static struct luge_module *new_module(const struct luge_image *image)
{
	struct luge_image_file file;
	struct luge_kept_file kept = { 0 };
	const bool has_file = luge_image_file_open(image, &kept, &file);
	const uint64_t identity = has_file ? file.identity : 0;
	struct luge_sites sites = luge_sites_find(image, has_file ? &file.binary : NULL);

	if (!sites.count && has_file)
		sites = planned_sites(&file, modules.planner, NULL);
	file.keeper = sites.count ? &kept : NULL;
	if (has_file)
		luge_image_file_close(&file);
	else if (sites.count)
		luge_warn("the functions of %s have no names: " OUT_OF_REACH, file.path);
	else if (image->needs_file)
		luge_warn("any sleds in %s are not traced: " OUT_OF_REACH, file.path);

	struct luge_module *module = returning_module(identity, sites.count);

	if (!module && !(module = blank_module())) {
		luge_kept_file_drop(&kept);
		return NULL;
	}
	module->file = kept;
	module->next = NULL;
	module->image = *image;
	module->identity = identity;
	module->detoured = NULL;
	module->is_loaded = true;
	if (sites.count)
		adopt_sites(module, sites, file.path);
	return module;
}

struct scan {
	uintptr_t initialising;
	struct luge_module *last_match;
	struct luge_module **tail;
	void (*work)(void *context);
	void *context;
};

static bool is_initialising(const struct scan *scan, const struct luge_image *image)
{
	return luge_range_holds(image->span, scan->initialising);
}

/* Images keep their order, so the search begins where the last one ended. */
static struct luge_module *find_module(struct scan *scan, const struct luge_image *image)
{
	struct luge_module *starts[] = { scan->last_match, modules.loaded };

	for (size_t i = 0; i < 2; i++)
		for (struct luge_module *module = starts[i]; module; module = module->next)
			if (module->image.span.start == image->span.start &&
			    module->image.fingerprint == image->fingerprint)
				return scan->last_match = module;
	return NULL;
}

/* The command may have written some. */
static bool has_patches(const struct luge_plan *plan)
{
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);

	for (uint32_t i = 0; i < plan->function_count; i++)
		if (luge_plan_matches(plan, &functions[i], plan->bias, true))
			return true;
	return false;
}

/* Between two scans a library can be unloaded and then loaded again at the same address. If any of
 * its sleds had been written, they tell: they are as compiled again. Otherwise the only sign is
 * that its constructors are about to run. That sign is the weaker, since a new library may have
 * been found and patched earlier, when one that it depends on was initialised. */
static void mark_if_kept(const struct luge_image *image, void *context)
{
	struct scan *scan = context;
	struct luge_module *module = find_module(scan, image);

	if (!module)
		return;
	module->image = *image;

	const struct luge_plan *plan = luge_plan_of(&module->unit.sites);

	if (module->detoured)
		module->was_seen = luge_plan_matches(plan, module->detoured, image->bias, true);
	else if (module->unit.last_written && !plan)
		module->was_seen = !luge_patch_was_undone(&module->unit);
	else
		module->was_seen = !is_initialising(scan, image) || (plan && has_patches(plan));
}

/* Nothing leads to the stubs of an image that has gone. */
static void drop_plan(struct luge_sites *sites)
{
	struct luge_plan *plan = luge_plan_of(sites);

	if (!plan)
		return;
	*sites = (struct luge_sites){ .count = sites->count };
	munmap(plan, plan->size);
}

static void drop_unloaded(struct scan *scan)
{
	for (struct luge_module *module = modules.loaded; module; module = module->next)
		module->was_seen = false;
	luge_images_each(mark_if_kept, scan);
	for (struct luge_module **link = &modules.loaded; *link;) {
		struct luge_module *module = *link;

		if (module->was_seen) {
			link = &module->next;
			continue;
		}
		*link = module->next;
		module->is_loaded = false;
		luge_kept_file_drop(&module->file);
		drop_plan(&module->unit.sites);
		push(module->unit.count ? &modules.unloaded : &modules.spare, module);
	}
	scan->last_match = NULL;
}

static void add_if_new(const struct luge_image *image, void *context)
{
	struct scan *scan = context;
	struct luge_module *module = find_module(scan, image) ? NULL : new_module(image);

	if (!module)
		return;
	*scan->tail = module;
	scan->tail = &module->next;
	modules.added(module);
}

static void scan_and_work(uint64_t unloads, void *context)
{
	struct scan *scan = context;

	if (unloads != modules.unloads_seen)
		drop_unloaded(scan);
	modules.unloads_seen = unloads;
	for (scan->tail = &modules.loaded; *scan->tail;)
		scan->tail = &(*scan->tail)->next;
	luge_images_each_since(&modules.scanned, add_if_new, scan);
	if (scan->work)
		scan->work(scan->context);
}

static void note_image(const struct luge_image *image, void *has_image)
{
	(void)image;
	*(bool *)has_image = true;
}

/* The mark changes only while the images are held. */
static void look_past_mark(uint64_t unloads, void *has_image)
{
	struct luge_image_mark mark = modules.scanned;

	(void)unloads;
	luge_images_each_since(&mark, note_image, has_image);
}

bool luge_modules_may_lack_images(void)
{
	bool has_image = false;

	luge_images_hold(look_past_mark, &has_image);
	return has_image;
}

void luge_modules_hold(const void *initialising, void (*work)(void *context), void *context)
{
	struct scan scan = { .initialising = (uintptr_t)initialising,
			     .work = work,
			     .context = context };

	LUGE_ASSERT(luge_lock_is_held());
	modules.holds++;
	luge_images_hold(scan_and_work, &scan);
	modules.holds--;
}
