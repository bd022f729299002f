#include "reader/symbols/convention.h"

#include <dwarf.h>
#include <string.h>

enum {
	WORD = 8,
	LARGEST_IN_REGISTERS = 16,
	MOST_LIKE_FLOATS = 4, /* in a record that arm64 passes in their registers */
};

enum passing { UNKNOWN, IN_REGISTERS, IN_MEMORY, BY_ADDRESS };

/* How a type is passed, if there is room: in `count` registers of `step` bytes each. */
struct shape {
	enum passing passing;
	unsigned count;
	unsigned step;
	unsigned floats; /* a bit for each that is a floating-point one */
};

/* The numbers and pointers within a record. */
struct leaves {
	unsigned integer_words; /* a bit for each word that has any but floats */
	uint64_t float_sizes;   /* ORed together */
	bool has_other;
};

static bool add_leaf(const struct member *member, void *context)
{
	struct leaves *leaves = context;
	struct type type = member->type;
	const uint64_t first = member->bit_offset / 8 / WORD;
	const uint64_t last =
		(member->bit_offset + (member->bit_size ? member->bit_size : 8 * type.size) - 1) /
		8 / WORD;

	if (type.class == TYPE_RECORD)
		return false;
	if (type.class == TYPE_ARRAY)
		type = type_of_element(&type);
	if (type.class == TYPE_FLOAT)
		leaves->float_sizes |= type.size;
	else if (type.class >= TYPE_ARRAY || !type.size)
		leaves->has_other = true;
	else
		leaves->integer_words |= (first ? 0 : 1) | (last ? 2 : 0);
	leaves->has_other |= !member->bit_size && type.size && member->bit_offset / 8 % type.size;
	return false;
}

/* Whether a constructor's first parameter, after `this`, refers to its own class. */
static bool copies_or_moves(Dwarf_Die *constructor, struct type *class)
{
	Dwarf_Die child;

	for (int end = dwarf_child(constructor, &child); !end;
	     end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    dwarf_hasattr(&child, DW_AT_artificial))
			continue;

		struct type type = type_of(&child);

		if (!type_is_reference(&type))
			return false;
		type = type_of(&type.die);
		return !strcmp(die_name(&type.die), die_name(&class->die));
	}
	return false;
}

static bool is_special(Dwarf_Die *function, struct type *class)
{
	const char *name = die_name(function);

	if (dwarf_hasattr(function, DW_AT_virtuality))
		return true;
	if (die_number(function, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class &&
	    !dwarf_hasattr(function, DW_AT_deleted))
		return false;
	return *name == '~' || (!strncmp(name, die_name(&class->die), strlen(name)) &&
				copies_or_moves(function, class));
}

static bool has_base_or_special_function(const struct member *member, void *unused)
{
	struct type type = member->type;
	Dwarf_Die child;

	(void)unused;
	if (type.class != TYPE_RECORD)
		return false;
	for (int end = dwarf_child(&type.die, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_inheritance ||
		    (dwarf_tag(&child) == DW_TAG_subprogram && is_special(&child, &type)))
			return true;
	return false;
}

/* clang says whether C++ may copy a class by its bytes, and gcc does not. It may if neither the
 * class nor a member has a base, a virtual function, or its own way of being copied, moved or
 * destroyed. */
static bool is_surely_trivial(struct type *type)
{
	return !has_base_or_special_function(&(struct member){ .type = *type }, NULL) &&
	       !type_each_member(type, true, has_base_or_special_function, NULL);
}

static struct shape shape_of_record(const struct convention *convention, struct type *type)
{
	const bool is_arm64 = convention->binary->cpu == LUGE_CPU_ARM64;
	const uint64_t copying = die_number(&type->die, DW_AT_calling_convention, 0);
	const unsigned words = (unsigned)(type->size + WORD - 1) / WORD;
	struct leaves leaves = { 0 };

	if (copying == DW_CC_pass_by_reference || type_is_gnu_string(type) ||
	    (convention->is_rust && type->size > LARGEST_IN_REGISTERS))
		return (struct shape){ .passing = BY_ADDRESS };
	/* Of Rust's smaller ones, only the passing of a slice is settled. */
	if (!type->size || (convention->is_rust ? *die_name(&type->die) != '&'
						: !copying && !is_surely_trivial(type)))
		return (struct shape){ .passing = UNKNOWN };
	type_each_member(type, true, add_leaf, &leaves);

	const unsigned step = (unsigned)leaves.float_sizes;

	if (leaves.has_other || (!step && !leaves.integer_words))
		return (struct shape){ .passing = UNKNOWN };
	if (is_arm64 && !leaves.integer_words && step <= WORD &&
	    type->size <= (uint64_t)MOST_LIKE_FLOATS * step)
		return (struct shape){ IN_REGISTERS, (unsigned)type->size / step, step, ~0U };
	if (type->size > LARGEST_IN_REGISTERS)
		return (struct shape){ .passing = is_arm64 ? BY_ADDRESS : IN_MEMORY };
	return (struct shape){ IN_REGISTERS, words, WORD, is_arm64 ? 0 : ~leaves.integer_words };
}

static struct shape shape_of(const struct convention *convention, struct type *type)
{
	if (type->class == TYPE_RECORD)
		return shape_of_record(convention, type);
	if (type->class == TYPE_NONE || type->class >= TYPE_ARRAY)
		return (struct shape){ .passing = UNKNOWN };
	return (struct shape){ IN_REGISTERS, 1, WORD, type->class == TYPE_FLOAT };
}

static struct pieces take_registers(struct convention *convention, struct shape shape,
				    bool is_result)
{
	struct pieces pieces = { 0 };

	for (unsigned at = 0; at < shape.count; at++) {
		struct piece piece = { .offset = at * shape.step, .size = shape.step };

		if (shape.floats >> at & 1) {
			piece.place.origin =
				is_result ? LUGE_FROM_FLOAT_RESULT : LUGE_FROM_FLOAT_ARGUMENT;
			piece.place.number = convention->float_registers++;
		} else {
			piece.place.origin = is_result ? LUGE_FROM_RESULT : LUGE_FROM_ARGUMENT;
			piece.place.number = convention->registers++;
		}
		pieces_add(&pieces, piece);
	}
	return pieces;
}

/* On x86_64 the address of a large result comes first, and is returned. arm64 has a register apart
 * for it, which need not be kept. */
struct pieces convention_result(struct convention *convention, struct type *type)
{
	const struct shape shape = shape_of(convention, type);
	struct convention fresh = *convention;

	if (shape.passing == IN_REGISTERS)
		return take_registers(&fresh, shape, true);
	if (convention->binary->cpu == LUGE_CPU_ARM64)
		return (struct pieces){ 0 };
	convention->is_lost = shape.passing == UNKNOWN && type->class == TYPE_RECORD &&
			      (!type->size || type->size > WORD || !convention->is_rust);
	if (shape.passing == UNKNOWN)
		return (struct pieces){ 0 };
	convention->registers++;
	return pieces_in_memory((struct luge_place){ .origin = LUGE_FROM_RESULT });
}

/* Apple's arm64 packs small ones together, which is not followed here. */
static struct pieces take_stack(struct convention *convention, uint64_t size)
{
	const struct luge_place address = { .origin = LUGE_FROM_STACK,
					    .offsets = { (int32_t)convention->stack_size } };
	const struct luge_binary *binary = convention->binary;

	convention->stack_size += (uint32_t)(size + WORD - 1) / WORD * WORD;
	convention->is_lost |=
		binary->cpu == LUGE_CPU_ARM64 && binary->format == LUGE_BINARY_MACHO && size < WORD;
	return convention->is_lost ? (struct pieces){ 0 } : pieces_in_memory(address);
}

static struct pieces take(struct convention *convention, struct shape shape, uint64_t size)
{
	const bool is_arm64 = convention->binary->cpu == LUGE_CPU_ARM64;
	const unsigned registers = is_arm64 ? 8 : 6;
	const unsigned floats =
		(unsigned)__builtin_popcount(shape.floats & ((1U << shape.count) - 1));

	if (shape.passing == IN_REGISTERS &&
	    convention->float_registers + floats <= LUGE_FLOAT_REGISTERS &&
	    convention->registers + shape.count - floats <= registers)
		return take_registers(convention, shape, false);
	/* On arm64 no later parameter takes a register that this one has passed over. */
	if (is_arm64 && floats)
		convention->float_registers = LUGE_FLOAT_REGISTERS;
	else if (is_arm64)
		convention->registers = registers;
	convention->is_lost |= convention->is_rust && shape.count > 1;
	return take_stack(convention, size);
}

struct pieces convention_next_parameter(struct convention *convention, struct type *type)
{
	const struct shape shape = shape_of(convention, type);

	convention->is_lost |= shape.passing == UNKNOWN;
	if (convention->is_lost)
		return (struct pieces){ 0 };
	if (shape.passing != BY_ADDRESS)
		return take(convention, shape, type->size);

	struct pieces address = take(convention, (struct shape){ IN_REGISTERS, 1, WORD, 0 }, WORD);

	if (address.all->is_in_memory)
		place_load(&address.all->place);
	return address.count ? pieces_in_memory(address.all->place) : address;
}
