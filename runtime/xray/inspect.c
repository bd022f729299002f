#include "runtime/xray/inspect.h"

#include "patcher/image/images.h"
#include "runtime/base/contract.h"
#include "runtime/port/instruction.h"
#include "runtime/registry/module.h"

enum { MOST_INSTRUCTIONS = 256 };

/* Instructions that the function can reach, in the order that they were found. */
struct reach {
	uintptr_t addresses[MOST_INSTRUCTIONS];
	size_t count;
	bool is_integer;
};

static bool holds(const struct reach *reach, uintptr_t address)
{
	for (size_t i = 0; i < reach->count; i++)
		if (reach->addresses[i] == address)
			return true;
	return false;
}

static bool add(struct reach *reach, uintptr_t address)
{
	if (holds(reach, address))
		return true;
	if (reach->count == MOST_INSTRUCTIONS)
		return false;
	reach->addresses[reach->count++] = address;
	return true;
}

static bool follow(struct reach *reach, struct luge_range code)
{
	for (size_t i = 0; i < reach->count; i++) {
		const uintptr_t address = reach->addresses[i];
		uint8_t bytes[LUGE_LONGEST_INSTRUCTION] = { 0 };
		struct luge_instruction instruction;

		if (!luge_range_holds(code, address))
			return false;
		memcpy(bytes, (const void *)address,
		       code.end - address < sizeof bytes ? code.end - address : sizeof bytes);
		if (!luge_decode_integer_instruction(bytes, &instruction) ||
		    (instruction.goes_on && !add(reach, address + instruction.size)) ||
		    (instruction.branches &&
		     !add(reach, address + (uintptr_t)instruction.distance)))
			return false;
	}
	return true;
}

static void look_in(const struct luge_image *image, void *context)
{
	struct reach *reach = context;

	for (size_t i = 0; i < LUGE_IMAGE_CODE_RANGES; i++)
		if (luge_range_holds(image->code[i], reach->addresses[0]))
			reach->is_integer = follow(reach, image->code[i]);
}

/* A sled that is off reads as a plain jump or return, so only the list of sites can tell. */
static bool has_sled(const struct reach *reach, const struct luge_patch_unit *unit)
{
	struct luge_range around = { UINTPTR_MAX, 0 };

	for (size_t i = 0; i < reach->count; i++) {
		if (reach->addresses[i] < around.start)
			around.start = reach->addresses[i];
		if (reach->addresses[i] >= around.end)
			around.end = reach->addresses[i] + 1;
	}
	if (around.end <= unit->code.start || around.start >= unit->code.end)
		return false;
	for (size_t i = 0; i < unit->sites.count; i++) {
		const uintptr_t address = luge_site_at(&unit->sites, i).address;

		if (luge_range_holds(around, address) && holds(reach, address))
			return true;
	}
	return false;
}

bool luge_is_integer_function(uintptr_t function)
{
	struct reach reach = { { function }, 1, false };

	LUGE_ASSERT(luge_modules_are_held());
	luge_images_each(look_in, &reach);
	for (struct luge_module *module = NULL;
	     reach.is_integer && (module = luge_module_next(module));)
		reach.is_integer = !has_sled(&reach, &module->unit);
	return reach.is_integer;
}
