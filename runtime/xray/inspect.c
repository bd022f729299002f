#include "runtime/xray/inspect.h"

#include "patcher/image/images.h"
#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/port/instruction.h"

enum { MOST_INSTRUCTIONS = 256 };

/* Instructions that the function can reach, in the order that they were found. */
struct reach {
	uintptr_t addresses[MOST_INSTRUCTIONS];
	size_t count;
	bool is_integer;
};

static bool add(struct reach *reach, uintptr_t address)
{
	for (size_t i = 0; i < reach->count; i++)
		if (reach->addresses[i] == address)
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

bool luge_is_integer_function(uintptr_t function)
{
	struct reach reach = { { function }, 1, false };

	LUGE_ASSERT(luge_lock_is_held());
	luge_images_each(look_in, &reach);
	return reach.is_integer;
}
