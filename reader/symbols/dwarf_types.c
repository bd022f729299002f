#include "reader/symbols/dwarf_types.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 16, WORD_SIZE = 8 };

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	bool flag;

	if (!dwarf_attr_integrate(die, attribute, &found))
		return otherwise;
	if (!dwarf_formudata(&found, &number))
		return number;
	return dwarf_formflag(&found, &flag) ? otherwise : flag;
}

const char *die_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name ? name : "";
}

/* Never NULL. */
static const char *name_of_scope(Dwarf_Die *die)
{
	Dwarf_Die *scopes = NULL;
	const char *name = dwarf_getscopes_die(die, &scopes) > 2 ? die_name(&scopes[1]) : "";

	free(scopes);
	return name;
}

static bool is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

struct definitions {
	Dwarf_Die declaration;
	Dwarf_Die found;
	size_t count; /* of different sizes */
};

static void find_definitions(Dwarf_Die unit, struct definitions *all)
{
	Dwarf_Die path[DEEPEST] = { unit };
	size_t depth = 1;

	if (dwarf_child(&unit, &path[1]))
		return;
	while (depth) {
		Dwarf_Die *die = &path[depth];

		if (is_record(dwarf_tag(die)) && !dwarf_hasattr(die, DW_AT_declaration) &&
		    !strcmp(die_name(die), die_name(&all->declaration)) &&
		    !strcmp(name_of_scope(die), name_of_scope(&all->declaration)) &&
		    (!all->count || dwarf_bytesize(die) != dwarf_bytesize(&all->found))) {
			all->found = *die;
			all->count++;
		}
		if (dwarf_tag(die) == DW_TAG_namespace && depth + 1 < DEEPEST &&
		    !dwarf_child(die, die + 1)) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	}
}

/* It stays as it is if two files define that name differently. */
static void complete(Dwarf_Die *record)
{
	struct definitions all = { .declaration = *record };
	Dwarf_Die top;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf_cu_getdwarf(record->cu), unit, &unit, NULL, NULL, &top, NULL);)
		find_definitions(top, &all);
	if (all.count == 1)
		*record = all.found;
}

static enum type_class class_of_base(Dwarf_Die *die, uint64_t size)
{
	if (!size || size > WORD_SIZE)
		return size ? TYPE_OTHER : TYPE_NONE;
	switch (die_number(die, DW_AT_encoding, 0)) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return TYPE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return TYPE_UNSIGNED;
	case DW_ATE_boolean:
		return TYPE_BOOL;
	case DW_ATE_float:
		return size >= sizeof(float) ? TYPE_FLOAT : TYPE_OTHER;
	default:
		return TYPE_OTHER;
	}
}

static enum type_class class_of(Dwarf_Die *die, uint64_t size)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return class_of_base(die, size);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return TYPE_POINTER;
	case DW_TAG_enumeration_type:
		return size && size <= WORD_SIZE ? TYPE_ENUM : TYPE_OTHER;
	case DW_TAG_array_type:
		return dwarf_hasattr(die, DW_AT_GNU_vector) ? TYPE_OTHER : TYPE_ARRAY;
	default:
		return is_record(dwarf_tag(die)) ? TYPE_RECORD : TYPE_OTHER;
	}
}

struct type type_of(Dwarf_Die *die)
{
	struct type type = { .class = TYPE_NONE };
	Dwarf_Attribute attribute;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type.die) ||
	    dwarf_peel_type(&type.die, &type.die))
		return type;
	/* A unit of its own may have it. */
	dwarf_formref_die(dwarf_attr(&type.die, DW_AT_signature, &attribute), &type.die);
	if (is_record(dwarf_tag(&type.die)) && dwarf_hasattr(&type.die, DW_AT_declaration))
		complete(&type.die);
	if (dwarf_aggregate_size(&type.die, &type.size))
		type.size = 0;
	type.class = class_of(&type.die, type.size);
	return type;
}

struct type type_of_element(struct type *array)
{
	Dwarf_Die range;

	if (!dwarf_child(&array->die, &range) && !dwarf_siblingof(&range, &range))
		return (struct type){ .class = TYPE_OTHER };
	return type_of(&array->die);
}

bool type_is_char(struct type *type)
{
	return type->size == 1 && !strcmp(die_name(&type->die), "char");
}

bool type_is_reference(struct type *type)
{
	return type->class == TYPE_POINTER &&
	       (dwarf_tag(&type->die) != DW_TAG_pointer_type || *die_name(&type->die) == '&');
}

bool type_is_gnu_string(struct type *type)
{
	static const char name[] = "basic_string<char, std::char_traits<char>, std::allocator<";

	return type->class == TYPE_RECORD && !strncmp(die_name(&type->die), name, strlen(name)) &&
	       !strcmp(name_of_scope(&type->die), "__cxx11");
}

/* Returns false for a virtual base, whose place only the object knows. Before DWARF 4 a bit-field's
 * offset counts from the top of its storage. */
static bool read_member(Dwarf_Die *die, uint64_t base, struct member *member)
{
	const uint64_t offset =
		die_number(die, DW_AT_data_member_location,
			   dwarf_hasattr(die, DW_AT_data_member_location) ? UINT64_MAX : 0);

	*member = (struct member){ type_of(die), die_name(die),
				   base + 8 * offset + die_number(die, DW_AT_data_bit_offset, 0),
				   die_number(die, DW_AT_bit_size, 0) };
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		member->bit_offset += 8 * die_number(die, DW_AT_byte_size, member->type.size) -
				      die_number(die, DW_AT_bit_offset, 0) - member->bit_size;
	return offset != UINT64_MAX;
}

bool type_each_member(struct type *record, bool is_deep, member_visitor *visit, void *context)
{
	Dwarf_Die path[DEEPEST];
	uint64_t bases[DEEPEST] = { 0 };
	size_t depth = !dwarf_child(&record->die, path);

	while (depth) {
		Dwarf_Die *die = &path[depth - 1];
		const int tag = dwarf_tag(die);
		struct member member;

		if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
		    !dwarf_hasattr(die, DW_AT_declaration) &&
		    read_member(die, bases[depth - 1], &member)) {
			if (visit(&member, context))
				return true;
			if (member.type.class == TYPE_RECORD && (is_deep || !*member.name) &&
			    depth < DEEPEST && !dwarf_child(&member.type.die, &path[depth])) {
				bases[depth++] = member.bit_offset;
				continue;
			}
		}
		while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]))
			depth--;
	}
	return false;
}
