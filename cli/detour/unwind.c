#include "cli/detour/unwind.h"

#include "cli/detour/dwarf.h"
#include "common/plan.h"
#include "reader/base/order.h"

#include <stdlib.h>

enum { OP_CONSTANT_64 = 0x0e, OP_REGISTER_PLUS = 0x70 };

/* x86_64's return address. arm64 has no column for the program counter, and x30 must stay the
 * function's own, so it is that of x16, as in the trampolines. */
enum { RETURN_COLUMN = 16 };

/* The fields that begin a description, of four bytes each. */
enum { LENGTH_AT = 0, START_AT = 8, SIZE_AT = 12 };

struct unwind_row {
	uint64_t start;
	uint32_t place; /* of its description */
};

static void set_word(const struct buffer *buffer, size_t place, uint64_t value)
{
	memcpy(buffer->bytes + place, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

static void end_entry(struct buffer *buffer, uint32_t place)
{
	buffer_align(buffer, sizeof(uint32_t), CFA_NOP);
	set_word(buffer, place + LENGTH_AT, buffer->size - place - sizeof(uint32_t));
}

static void add_stack_rule(struct unwind *unwind, uint8_t pushed_bytes)
{
	const uint8_t stack_pointer = (uint8_t)dwarf_stack_pointer(unwind->cpu);

	BUFFER_ADD(&unwind->descriptions, uint8_t, CFA_VALUE_EXPRESSION, stack_pointer, 2,
		   OP_REGISTER_PLUS + stack_pointer, pushed_bytes);
}

/* libgcc tells frames apart by their address, so this one's is not quite the stack pointer. */
static void add_common(struct unwind *unwind)
{
	struct buffer *buffer = &unwind->descriptions;
	const uint8_t stack_pointer = (uint8_t)dwarf_stack_pointer(unwind->cpu);

	BUFFER_ADD(buffer, uint32_t, 0, 0);
	/* The version; S for a signal frame; the units of code and data. */
	BUFFER_ADD(buffer, uint8_t, 1, 'z', 'R', 'S', 0, 1, 1, RETURN_COLUMN);
	BUFFER_ADD(buffer, uint8_t, 1, POINTER_FROM_ITSELF | POINTER_S32);
	BUFFER_ADD(buffer, uint8_t, CFA_DEFINE, stack_pointer, 4);
	add_stack_rule(unwind, 0);
	end_entry(buffer, 0);
}

void unwind_begin(struct unwind *unwind, uint64_t start)
{
	struct buffer *buffer = &unwind->descriptions;

	if (!buffer->size)
		add_common(unwind);

	const uint32_t place = (uint32_t)buffer->size;

	BUFFER_ADD(&unwind->rows, struct unwind_row, { start, place });
	BUFFER_ADD(buffer, uint32_t, 0, place + 4 /* back to the common entry */, 0, 0);
	BUFFER_ADD(buffer, uint8_t, 0); /* no extras */
	unwind->reached = start;
}

static void advance(struct unwind *unwind, uint64_t to)
{
	for (uint64_t step; (step = least(to - unwind->reached, CFA_OPERAND_MASK));) {
		BUFFER_ADD(&unwind->descriptions, uint8_t, (uint8_t)(CFA_ADVANCE | step));
		unwind->reached += step;
	}
}

void unwind_set_pushed(struct unwind *unwind, uint64_t from, bool is_pushed)
{
	advance(unwind, from);
	add_stack_rule(unwind, is_pushed ? sizeof(uint64_t) : 0);
}

void unwind_stands_for(struct unwind *unwind, uint64_t from, uint64_t original)
{
	struct buffer *buffer = &unwind->descriptions;

	advance(unwind, from);
	BUFFER_ADD(buffer, uint8_t, CFA_VALUE_EXPRESSION, RETURN_COLUMN, 9, OP_CONSTANT_64);
	BUFFER_ADD(buffer, uint64_t, original);
}

void unwind_end(struct unwind *unwind, uint64_t end)
{
	const struct unwind_row *row =
		(const struct unwind_row *)(unwind->rows.bytes + unwind->rows.size) - 1;

	set_word(&unwind->descriptions, row->place + SIZE_AT, end - row->start);
	end_entry(&unwind->descriptions, row->place);
}

static int by_start(const void *left, const void *right)
{
	return order_of(((const struct unwind_row *)left)->start,
			((const struct unwind_row *)right)->start);
}

uint32_t unwind_finish(struct unwind *unwind, struct buffer *plan, uint64_t address)
{
	struct unwind_row *rows = (struct unwind_row *)unwind->rows.bytes;
	const uint32_t count = (uint32_t)(unwind->rows.size / sizeof *rows);

	buffer_align(plan, sizeof(uint64_t), 0);
	BUFFER_ADD(&unwind->descriptions, uint32_t, 0); /* the end */

	const uint32_t first =
		buffer_add(plan, unwind->descriptions.bytes, unwind->descriptions.size);
	const uint32_t table = (uint32_t)plan->size;
	const struct luge_plan_unwind_table head = {
		.version = 1,
		.encodings = { POINTER_FROM_ITSELF | POINTER_S32, POINTER_U32,
			       POINTER_FROM_TABLE | POINTER_S32 },
		.descriptions = (int32_t)(first - table -
					  offsetof(struct luge_plan_unwind_table, descriptions)),
		.count = count,
	};

	buffer_add(plan, &head, sizeof head);
	if (count)
		qsort(rows, count, sizeof *rows, by_start);
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t place = first + rows[i].place;

		set_word(plan, place + START_AT, rows[i].start - (address + place + START_AT));
		BUFFER_ADD(
			plan, struct luge_plan_unwind_row,
			{ (int32_t)(rows[i].start - (address + table)), (int32_t)(place - table) });
	}
	free(unwind->descriptions.bytes);
	free(unwind->rows.bytes);
	return table;
}
