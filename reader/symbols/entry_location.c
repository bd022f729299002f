#include "reader/symbols/entry_location.h"

#include "reader/base/order.h"

#include <dwarf.h>
#include <string.h>

/* DWARF's numbers for the registers that hold arguments. */
static const struct {
	uint8_t general[8];
	uint8_t count;
	uint8_t first_float;
} registers[] = {
	[LUGE_CPU_X86_64] = { { 5, 4, 1, 2, 8, 9 }, 6, 17 },
	[LUGE_CPU_ARM64] = { { 0, 1, 2, 3, 4, 5, 6, 7 }, 8, 64 },
};

static bool start_in_register(struct luge_place *place, enum luge_cpu cpu, uint64_t number)
{
	const uint8_t *general =
		memchr(registers[cpu].general, (int)least(number, UINT8_MAX), registers[cpu].count);

	place->origin = general ? LUGE_FROM_ARGUMENT : LUGE_FROM_FLOAT_ARGUMENT;
	place->number = general ? (uint64_t)(general - registers[cpu].general)
				: number - registers[cpu].first_float;
	return general || place->number < LUGE_FLOAT_REGISTERS;
}

static bool read_constant(const Dwarf_Op *operation, uint64_t *number)
{
	const unsigned atom = operation->atom;

	*number = atom >= DW_OP_lit0 ? atom - DW_OP_lit0 : operation->number;
	return (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) ||
	       (atom >= DW_OP_const1u && atom <= DW_OP_consts);
}

static bool read_first(const Dwarf_Op *first, enum luge_cpu cpu, struct piece *piece)
{
	const unsigned atom = first->atom;

	if (atom == DW_OP_regx || (atom >= DW_OP_reg0 && atom <= DW_OP_reg31))
		return start_in_register(&piece->place, cpu,
					 atom == DW_OP_regx ? first->number : atom - DW_OP_reg0);
	piece->is_in_memory = true;
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		piece->place.offsets[0] = (int32_t)first->number;
		return start_in_register(&piece->place, cpu, atom - DW_OP_breg0);
	}
	piece->place.origin = LUGE_FROM_NUMBER;
	return read_constant(first, &piece->place.number);
}

/* Conversions only narrow a value to its type, which capturing does anyway. */
static bool read_piece(const Dwarf_Op *at, const Dwarf_Op *end, enum luge_cpu cpu,
		       struct piece *piece)
{
	struct luge_place *place = &piece->place;
	uint64_t number;

	if (!read_first(at, cpu, piece))
		return false;
	while (++at < end) {
		if (at->atom == DW_OP_stack_value) {
			piece->is_in_memory = false;
		} else if (at + 1 < end && at[1].atom == DW_OP_shr && read_constant(at, &number) &&
			   !place->shift && number < LUGE_WORD_BITS) {
			place->shift = (uint8_t)number;
			at++;
		} else if (at->atom == DW_OP_plus_uconst && !place->shift) {
			place->offsets[place->loads] += (int32_t)at->number;
		} else if (at->atom != DW_OP_deref || place->shift || !place_load(place)) {
			return false;
		}
	}
	return !piece->is_in_memory || !place->shift;
}

static enum entry_state read_pieces(const Dwarf_Op *at, const Dwarf_Op *end, enum luge_cpu cpu,
				    struct pieces *pieces)
{
	for (uint32_t offset = 0; at < end;) {
		const Dwarf_Op *last = at;

		while (last < end && last->atom != DW_OP_piece)
			last++;

		struct piece piece = { .offset = offset,
				       .size = last < end ? (uint32_t)last->number : WHOLE_OBJECT };

		if (last > at && !read_piece(at, last, cpu, &piece))
			return ENTRY_HIDDEN;
		if (last > at)
			pieces_add(pieces, piece);
		offset += piece.size;
		at = last + (last < end);
	}
	return pieces->count ? ENTRY_KNOWN : ENTRY_GONE;
}

/* A float's constant is a block of its bytes. */
static enum entry_state read_constant_value(Dwarf_Attribute *attribute, struct pieces *pieces)
{
	struct piece piece = { .size = sizeof(uint64_t), .place.origin = LUGE_FROM_NUMBER };
	Dwarf_Block block;

	if (!dwarf_formblock(attribute, &block) && block.length <= piece.size)
		memcpy(&piece.place.number, block.data, block.length);
	else if (dwarf_formudata(attribute, &piece.place.number))
		return ENTRY_GONE;
	pieces_add(pieces, piece);
	return ENTRY_KNOWN;
}

enum entry_state entry_location(Dwarf_Die *parameter, enum luge_cpu cpu, uint64_t address,
				struct pieces *pieces)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	ptrdiff_t next = 0;

	*pieces = (struct pieces){ 0 };
	if (dwarf_attr(parameter, DW_AT_const_value, &attribute))
		return read_constant_value(&attribute, pieces);
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return ENTRY_GONE;

	/* The first range counts even if it is empty, as gcc makes it when the function's first
	 * statement changes the parameter without an instruction. */
	while ((next = dwarf_getlocations(&attribute, next, &base, &start, &end, &operations,
					  &count)) > 0)
		if (start == address || (start < address && address < end))
			return read_pieces(operations, operations + count, cpu, pieces);
	return next ? ENTRY_HIDDEN : ENTRY_LATER;
}
