#include "runtime/module.h"

#include "runtime/engine.h"
#include "runtime/error.h"

#include <string.h>

enum { GRANULE = 1 << LUGE_ID_GRANULE_BITS, MOST_SLEDS = 1 << 24 };

struct luge_module *luge_module_index[1 << (LUGE_MAX_ID_BITS - LUGE_ID_GRANULE_BITS)];

static struct luge_module *loaded;
static struct luge_module *unloaded; /* with sleds */
static struct luge_module *spare;
static struct luge_module_listener *listeners;
static _Atomic uint32_t id_limit = GRANULE;
static uint64_t unloads_seen;

uint32_t luge_module_id_limit(void)
{
	return id_limit;
}

uint32_t luge_module_id_bits(void)
{
	return 32 - (uint32_t)__builtin_clz(id_limit - 1);
}

void luge_modules_listen(struct luge_module_listener *listener)
{
	listener->next = listeners;
	listeners = listener;
}

struct luge_module *luge_module_next(const struct luge_module *module)
{
	struct luge_module *next = module ? module->next : loaded;

	while (next && !next->unit.count)
		next = next->next;
	return next;
}

static void push(struct luge_module **list, struct luge_module *module)
{
	module->next = *list;
	*list = module;
}

static struct luge_module *blank_module(void)
{
	enum { AT_ONCE = 32 };
	struct luge_module *batch = spare ? NULL : luge_os_allocate(AT_ONCE * sizeof *batch);

	for (size_t i = 0; batch && i < AT_ONCE; i++)
		push(&spare, &batch[i]);

	struct luge_module *module = spare;

	if (module) {
		spare = module->next;
		memset(module, 0, sizeof *module);
	}
	return module;
}

static struct luge_module *returning_module(uint64_t identity, size_t sled_count)
{
	for (struct luge_module **link = &unloaded; identity && *link; link = &(*link)->next) {
		struct luge_module *module = *link;

		if (module->identity == identity && module->unit.sleds.count == sled_count) {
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
	const uint32_t first = id_limit;
	const uint32_t limit = (first + module->unit.count + GRANULE - 1) & ~(GRANULE - 1U);

	if (limit > 1U << LUGE_MAX_ID_BITS)
		return false;
	module->unit.first_id = first;
	for (uint32_t id = first; id < limit; id += GRANULE)
		luge_module_index[id >> LUGE_ID_GRANULE_BITS] = module;
	id_limit = limit;
	/* Every thread must note the wider ids in its records before it meets one. */
	luge_hot.check_mask = luge_exit_check_mask(luge_module_id_bits());
	if (luge_module_id_bits() != bits)
		luge_engine_new_generation();
	return true;
}

static void adopt_sleds(struct luge_module *module, const struct luge_sled_map *sleds,
			const char *path)
{
	struct luge_patch_unit *unit = &module->unit;
	const size_t functions_size =
		(sleds->count + 1) * (sizeof *unit->functions + sizeof *unit->digest);
	unsigned version = 0;

	if (!unit->functions && sleds->count < MOST_SLEDS)
		unit->functions =
			luge_os_allocate(functions_size + sleds->count * sizeof *module->uses);
	if (!unit->functions) {
		luge_warn("%s is not traced: there is no memory for its sleds", path);
		return;
	}
	unit->digest = (int32_t *)(unit->functions + sleds->count + 1);
	module->uses = (struct luge_use *)((char *)unit->functions + functions_size);
	unit->image = &module->image;
	unit->sleds = *sleds;
	if (luge_patch_unit_init(unit, &version))
		luge_warn(
			"%s is not traced: its xray_instr_map has version %u, and luge knows only "
			"version %d",
			path, version, LUGE_SLED_MAP_VERSION);
	else if (!unit->first_id && !give_ids(module))
		luge_warn("%s is not traced: the process has run out of function ids", path);
	if (!unit->first_id) {
		munmap(unit->functions, functions_size + sleds->count * sizeof *module->uses);
		*unit = (struct luge_patch_unit){ 0 };
	}
}

static void find_sleds(const struct luge_image *image, struct luge_image_file *file,
		       struct luge_sled_map *sleds)
{
	file->identity = 0;
	if (!luge_image_file_open(image, file))
		return;

	const uintptr_t start = image->bias + file->binary.sleds.address;
	const size_t count = file->binary.sleds.count;

	if (luge_range_holds(image->span, start) &&
	    count <= (image->span.end - start) / LUGE_SLED_MAP_ROW)
		*sleds = (struct luge_sled_map){ (const uint8_t *)start, start, count };
	luge_image_file_close(file);
}

static struct luge_module *new_module(const struct luge_image *image)
{
	struct luge_sled_map sleds = { 0 };
	struct luge_image_file file;

	find_sleds(image, &file, &sleds);
	if (!sleds.count)
		luge_image_known_sleds(image, &sleds);

	struct luge_module *module = returning_module(file.identity, sleds.count);

	if (!module && !(module = blank_module()))
		return NULL;
	module->next = NULL;
	module->image = *image;
	module->identity = file.identity;
	module->object = -1;
	module->is_loaded = true;
	if (sleds.count)
		adopt_sleds(module, &sleds, file.path);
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
	struct luge_module *starts[] = { scan->last_match, loaded };

	for (size_t i = 0; i < 2; i++)
		for (struct luge_module *module = starts[i]; module; module = module->next)
			if (module->image.span.start == image->span.start &&
			    module->image.fingerprint == image->fingerprint)
				return scan->last_match = module;
	return NULL;
}

/* A library can go and come back, to the same address, between two scans. That it is initialising
 * does not prove so, as it may have been patched along with one that it depends on: its sleds tell,
 * if any have been written. */
static void mark_if_kept(const struct luge_image *image, void *context)
{
	struct scan *scan = context;
	struct luge_module *module = find_module(scan, image);

	if (!module)
		return;
	module->image = *image;
	module->was_seen = module->unit.witness ? !luge_patch_was_undone(&module->unit)
						: !is_initialising(scan, image);
}

static void drop_unloaded(struct scan *scan)
{
	for (struct luge_module *module = loaded; module; module = module->next)
		module->was_seen = false;
	luge_images_each(mark_if_kept, scan);
	for (struct luge_module **link = &loaded; *link;) {
		struct luge_module *module = *link;

		if (module->was_seen) {
			link = &module->next;
			continue;
		}
		*link = module->next;
		module->is_loaded = false;
		push(module->unit.count ? &unloaded : &spare, module);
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
	for (const struct luge_module_listener *listener = listeners; listener;
	     listener = listener->next)
		listener->loaded(module);
}

static void scan_and_work(uint64_t unloads, void *context)
{
	struct scan *scan = context;

	if (unloads != unloads_seen)
		drop_unloaded(scan);
	unloads_seen = unloads;
	for (scan->tail = &loaded; *scan->tail;)
		scan->tail = &(*scan->tail)->next;
	luge_images_each(add_if_new, scan);
	if (scan->work)
		scan->work(scan->context);
}

void luge_modules_hold(const void *initialising, void (*work)(void *context), void *context)
{
	struct scan scan = { .initialising = (uintptr_t)initialising,
			     .work = work,
			     .context = context };

	luge_images_hold(scan_and_work, &scan);
}
