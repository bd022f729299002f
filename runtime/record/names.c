#include "runtime/record/names.h"

#include "patcher/sites/plan.h"
#include "runtime/base/contract.h"
#include "runtime/port/os.h"

#include <string.h>

/* Finds functions by their linked address. */
struct lookup {
	struct luge_names *names;
	uint32_t *slots; /* 1 + a function, or 0 */
	uint32_t mask;
	struct luge_range runtime; /* around the runtime's own functions, if it is linked in */
};

static size_t size_of_arrays(const struct luge_names *names)
{
	return names->module->unit.count * (sizeof *names->mangled + sizeof *names->sizes);
}

static uint32_t first_slot(const struct lookup *lookup, uint64_t address)
{
	return (uint32_t)(address * 0x9e3779b97f4a7c15 >> 32) & lookup->mask;
}

/* Of several names for one function, a global one is preferred, and then the first. */
static void name_function(const struct luge_symbol *symbol, void *context)
{
	struct lookup *lookup = context;
	struct luge_names *names = lookup->names;

	if (names->file.binary.has_runtime && !strncmp(symbol->name, "luge_", 5)) {
		if (symbol->address < lookup->runtime.start)
			lookup->runtime.start = symbol->address;
		if (symbol->address > lookup->runtime.end)
			lookup->runtime.end = symbol->address;
	}
	for (uint32_t slot = first_slot(lookup, symbol->address); lookup->slots[slot];
	     slot = (slot + 1) & lookup->mask) {
		const uint32_t function = lookup->slots[slot] - 1;

		if (luge_linked_address(names->module, function) == symbol->address &&
		    (!names->mangled[function] || symbol->is_global)) {
			names->mangled[function] = symbol->name;
			names->sizes[function] = (uint32_t)symbol->size;
		}
	}
}

/* Leaves out the runtime, and the start-up code, whose symbols have no size or a reserved name. */
static void count_symbol(const struct luge_symbol *symbol, void *context)
{
	const struct lookup *lookup = context;
	const char *name = symbol->name;

	if ((symbol->address < lookup->runtime.start || symbol->address > lookup->runtime.end) &&
	    (symbol->size || lookup->names->file.binary.format != LUGE_BINARY_ELF) &&
	    (name[0] != '_' || name[1] == 'Z' || name[1] == 'R'))
		lookup->names->symbol_count++;
}

static void match_symbols(struct luge_names *names)
{
	const uint32_t count = names->module->unit.count;
	const uint32_t slot_count = 4U << (31 - __builtin_clz(count));
	struct lookup lookup = { names,
				 luge_os_allocate(slot_count * sizeof(uint32_t)),
				 slot_count - 1,
				 { UINTPTR_MAX, 0 } };

	if (!lookup.slots)
		return;
	for (uint32_t function = 0; function < count; function++) {
		uint32_t slot = first_slot(&lookup, luge_linked_address(names->module, function));

		while (lookup.slots[slot])
			slot = (slot + 1) & lookup.mask;
		lookup.slots[slot] = function + 1;
	}
	luge_binary_each_function(&names->file.binary, name_function, &lookup);
	/* In a static program the C library's functions would swamp the count. */
	if (!names->file.binary.is_static)
		luge_binary_each_function(&names->file.binary, count_symbol, &lookup);
	munmap(lookup.slots, slot_count * sizeof(uint32_t));
}

/* The command may have found these in a debug file. */
static void take_from_plan(struct luge_names *names, const struct luge_plan *plan)
{
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	const char *strings = LUGE_PLAN_PART(plan, names);

	for (uint32_t i = 0; i < plan->function_count; i++) {
		names->mangled[i] = functions[i].name ? strings + functions[i].name : NULL;
		names->sizes[i] = functions[i].size;
	}
}

bool luge_names_open(struct luge_names *names, struct luge_module *module)
{
	LUGE_ASSERT(luge_modules_are_held());
	names->module = module;
	names->symbol_count = 0;
	names->mangled = luge_os_allocate(size_of_arrays(names));
	if (!names->mangled)
		return false;
	names->sizes = (uint32_t *)(names->mangled + module->unit.count);
	names->has_file = luge_image_file_open(&module->image, &module->file, &names->file);
	if (luge_plan_of(&module->unit.sites))
		take_from_plan(names, luge_plan_of(&module->unit.sites));
	else if (names->has_file)
		match_symbols(names);
	return true;
}

void luge_names_close(struct luge_names *names)
{
	if (names->has_file)
		luge_image_file_close(&names->file);
	munmap((void *)names->mangled, size_of_arrays(names));
}

static void fill_body(const struct luge_names *names, struct luge_function_row *rows)
{
	const uint32_t count = names->module->unit.count;
	char *strings = (char *)(rows + count);
	char *end = stpcpy(strings, names->file.path) + 1;

	for (uint32_t i = 0; i < count; i++) {
		rows[i].address = luge_linked_address(names->module, i);
		rows[i].size = names->sizes[i];
		if (names->mangled[i]) {
			rows[i].name = (uint32_t)(end - strings);
			end = stpcpy(end, names->mangled[i]) + 1;
		}
	}
}

enum luge_loss luge_names_write(const struct luge_names *names,
				struct luge_description *description)
{
	const struct luge_patch_unit *unit = &names->module->unit;
	const struct luge_binary *binary = &names->file.binary;
	size_t size = unit->count * sizeof(struct luge_function_row) + strlen(names->file.path) + 1;

	for (uint32_t i = 0; i < unit->count; i++)
		size += names->mangled[i] ? strlen(names->mangled[i]) + 1 : 0;

	struct luge_module_chunk head = {
		.chunk = luge_file_chunk(description->file, LUGE_CHUNK_MODULE, sizeof head + size),
		.first_id = unit->first_id,
		.count = unit->count,
		.symbol_count = names->symbol_count,
	};
	struct luge_function_row *rows = size < INT32_MAX ? luge_os_allocate(size) : NULL;

	if (!rows)
		return LUGE_LOSS_NO_MEMORY;
	if (names->has_file && binary->build_id && binary->build_id_size <= sizeof head.build_id) {
		head.build_id_size = (uint32_t)binary->build_id_size;
		memcpy(head.build_id, binary->build_id, binary->build_id_size);
	}
	fill_body(names, rows);

	const enum luge_loss loss =
		luge_description_add(description, &head, sizeof head, rows, size);

	munmap(rows, size);
	return loss;
}
