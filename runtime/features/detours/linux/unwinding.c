/* Unwinders ask glibc's _dl_find_object() for the table that covers an address. Registering frames
 * with libgcc instead would put a lock in the way of every exception. */
#include "runtime/features/detours/linux/unwinding.h"

#include "frame_port.h"
#include "patcher/sites/plan.h"
#include "patcher/write/island.h"
#include "runtime/port/linux/dynamic.h"
#include "runtime/port/linux/imports.h"
#include "runtime/registry/module.h"

/* How struct dl_find_object begins on both CPUs. Only the headers of glibc 2.35 and later have it.
 */
struct found_object {
	uint64_t flags;
	uintptr_t start;
	uintptr_t end;
	void *link_map;
	const void *unwind_table;
};

typedef int object_finder(uintptr_t address, struct found_object *found);

static object_finder *volatile real_find_object;

/* On an island the registers are as they are at a trampoline's first instruction. This table has
 * one description, which covers any address, and is given out only for those on an island. */
static const struct {
	uint8_t version, frames_encoding, count_encoding, rows_encoding;
	int32_t frames;
	uint32_t common_size, common_id;
	uint8_t common_version, augmentation, code_unit, data_unit, return_column, rules[11];
	uint32_t size, back_to_common;
	uint64_t start, length;
	uint32_t end;
} island_table = {
	.version = 1,
	.frames_encoding = 0x1b, /* a 32-bit distance */
	.count_encoding = 0xff,  /* no rows: search the descriptions */
	.rows_encoding = 0xff,
	.frames = 4,
	.common_size = 20,
	.common_version = 1,
	.code_unit = 1,
	.data_unit = 0x78, /* -8 */
	.return_column = 16,
	.rules = { LUGE_TRAMPOLINE_ENTRY_RULES },
	.size = 20,
	.back_to_common = 28,
	.start = 1,
	.length = INT64_MAX,
};

/* A hop lies in the image, where another description may seem to cover it. */
static bool is_hop(const struct luge_plan_unwind_table *table, uintptr_t address)
{
	const intptr_t code = (intptr_t)(address - (uintptr_t)table);

	for (size_t low = 0, high = table->count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (table->rows[middle].code == code)
			return true;
		if (table->rows[middle].code < code)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

/* Async-signal-safe, as the real one is. A module that a thread is running stays loaded. */
static int hooked_find_object(uintptr_t address, struct found_object *found)
{
	if (luge_is_on_island(address)) {
		*found = (struct found_object){ .start = address,
						.end = address + 1,
						.unwind_table = &island_table };
		return 0;
	}

	const struct luge_module *module = luge_module_at(address);
	const struct luge_plan *plan = module ? luge_plan_of(&module->unit.sites) : NULL;
	const bool is_in_stub = plan && luge_range_holds(module->unit.sites.stubs, address);
	const int error = real_find_object(is_in_stub ? module->image.span.start : address, found);

	if (error || !plan || !(is_in_stub || is_hop(LUGE_PLAN_PART(plan, unwind_table), address)))
		return error;
	found->unwind_table = LUGE_PLAN_PART(plan, unwind_table);
	if (is_in_stub) {
		found->start = (uintptr_t)plan;
		found->end = (uintptr_t)plan + plan->size;
	}
	return 0;
}

void luge_detours_hook_unwinders(void)
{
	static const struct luge_import import = { "_dl_find_object",
						   (luge_callee *)hooked_find_object,
						   (luge_callee *volatile *)&real_find_object };
	static struct luge_imports_state state;

	if (!state.is_to_wrappers)
		*import.real = luge_dynamic_find_libc_function(import.name);
	luge_imports_redirect(&state, &import, 1, true);
}
