/* Runs the little programs that say which pointers to slide and which to bind. Each byte is an
 * operation in its high half and a small operand in its low half. */
#include "image.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t) };

struct machine {
	const struct image *image;
	const uint8_t *next;
	uintptr_t place;

	/* For binding. */
	resolver *resolve;
	int library;
	const char *name;
	uint64_t addend;
};

/* LEB128. */
static uint64_t number(struct machine *machine, bool is_signed)
{
	uint64_t value = 0;
	unsigned shift = 0;
	uint8_t byte;

	do {
		byte = *machine->next++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t operand(struct machine *machine)
{
	return number(machine, false);
}

static void go_to_segment(struct machine *machine, unsigned index)
{
	machine->place =
		machine->image->slide + machine->image->segments[index]->address + operand(machine);
}

/* Slides or binds `count` pointers, with `gap` bytes after each. */
static void fix(struct machine *machine, uint64_t count, uint64_t gap)
{
	for (; count; count--, machine->place += WORD + gap) {
		uintptr_t *pointer = (uintptr_t *)machine->place;

		if (!pointer)
			die("a fix-up comes before its place");
		if (machine->resolve)
			*pointer = machine->addend + (uintptr_t)machine->resolve(machine->image,
										 machine->library,
										 machine->name);
		else
			*pointer += machine->image->slide;
	}
}

static void fix_with_gaps(struct machine *machine)
{
	const uint64_t count = operand(machine);

	fix(machine, count, operand(machine));
}

static void rebase_step(struct machine *machine, unsigned operation, unsigned small)
{
	switch (operation) {
	case 0: /* done */
	case 1: /* the type, which is always a pointer */
		break;
	case 2:
		go_to_segment(machine, small);
		break;
	case 3:
		machine->place += operand(machine);
		break;
	case 4:
		machine->place += small * WORD;
		break;
	case 5:
		fix(machine, small, 0);
		break;
	case 6:
		fix(machine, operand(machine), 0);
		break;
	case 7:
		fix(machine, 1, operand(machine));
		break;
	case 8:
		fix_with_gaps(machine);
		break;
	default:
		die("unknown rebase operation %u", operation);
	}
}

static void bind_step(struct machine *machine, unsigned operation, unsigned small)
{
	switch (operation) {
	case 0: /* done, which also parts the lazy ones */
	case 5: /* the type */
		break;
	case 1:
		machine->library = (int)small;
		break;
	case 3: /* one of the special libraries */
		machine->library = 0;
		break;
	case 4:
		machine->name = (const char *)machine->next;
		machine->next += strlen(machine->name) + 1;
		break;
	case 6:
		machine->addend = number(machine, true);
		break;
	case 7:
		go_to_segment(machine, small);
		break;
	case 8:
		machine->place += operand(machine);
		break;
	case 9:
		fix(machine, 1, 0);
		break;
	case 10:
		fix(machine, 1, operand(machine));
		break;
	case 11:
		fix(machine, 1, small * WORD);
		break;
	case 12:
		fix_with_gaps(machine);
		break;
	default:
		die("unknown bind operation %u", operation);
	}
}

static void run(const struct image *image, struct stretch program, resolver *resolve)
{
	struct machine machine = { .image = image, .next = program.start, .resolve = resolve };

	while (machine.next < program.start + program.size) {
		const uint8_t byte = *machine.next++;

		(resolve ? bind_step : rebase_step)(&machine, byte >> 4, byte & 0xf);
	}
}

/* Like dyld since macOS 12, this binds the lazy pointers at once. */
void image_fix_up(const struct image *image, resolver *resolve)
{
	run(image, image->rebases, NULL);
	run(image, image->binds, resolve);
	run(image, image->lazy_binds, resolve);
}
