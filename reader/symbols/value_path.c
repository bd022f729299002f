#include "reader/symbols/value_path.h"

#include "common/format.h"
#include "common/typography.h"
#include "reader/base/order.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 160, LONGEST_ENUMERATORS = 3000 };

#define TOO_DEEP "it follows more than 7 pointers"

/* A part of what the pieces hold. */
struct object {
	struct type type;
	struct pieces pieces;
	uint64_t bit_offset;
	uint64_t bit_size; /* 0 unless it is a bit-field */
	bool is_too_deep;
};

static const struct luge_place gone = { .origin = LUGE_FROM_GONE };

size_t path_word_size(struct luge_text text)
{
	size_t size = 0;

	while (size < text.size &&
	       (luge_is_letter(text.start[size]) || luge_is_digit(text.start[size]) ||
		text.start[size] & 0x80 || strchr("_$", text.start[size])))
		size++;
	return size;
}

static const struct piece *piece_with(const struct object *object, uint64_t bit, uint64_t bits)
{
	for (const struct piece *piece = object->pieces.all;
	     piece < object->pieces.all + object->pieces.count; piece++)
		if (bit >= 8ULL * piece->offset &&
		    bit + bits <= 8ULL * piece->offset + 8ULL * piece->size)
			return piece;
	return NULL;
}

/* `gone` unless it lies in memory. */
static struct luge_place address_of(const struct object *object, uint64_t bit)
{
	const struct piece *piece = piece_with(object, bit, 1);
	struct luge_place place = piece && piece->is_in_memory ? piece->place : gone;

	if (place.origin != LUGE_FROM_GONE)
		place.offsets[place.loads] += (int32_t)(bit / 8 - piece->offset);
	return place;
}

/* Of so many bits, from `bit` within the object on. */
static struct luge_place word_at(struct object *object, uint64_t bit, uint64_t bits)
{
	bit += object->bit_offset;

	const struct piece *piece = piece_with(object, bit, bits);

	if (!piece)
		return gone;

	struct luge_place place = piece->is_in_memory ? address_of(object, bit) : piece->place;
	const uint64_t shift =
		place.shift + (piece->is_in_memory ? bit % 8 : bit - 8ULL * piece->offset);

	object->is_too_deep |= piece->is_in_memory && !place_load(&place);
	place.shift = (uint8_t)shift;
	return shift + bits <= LUGE_WORD_BITS ? place : gone;
}

static void follow_pointer(struct object *object)
{
	const struct luge_place address = word_at(object, 0, LUGE_WORD_BITS);

	object->type = type_of(&object->type.die);
	object->pieces =
		address.origin == LUGE_FROM_GONE ? (struct pieces){ 0 } : pieces_in_memory(address);
	object->bit_offset = 0;
}

struct member_search {
	struct luge_text name;
	struct member found;
	char list[LONGEST_LIST + sizeof "..."]; /* of the others' names */
};

static bool take_if_named(const struct member *member, void *context)
{
	struct member_search *search = context;
	const size_t used = strlen(search->list);

	search->found = *member;
	if (*member->name && used < LONGEST_LIST &&
	    snprintf(search->list + used, LONGEST_LIST + 1 - used, "%s%s", used ? ", " : "",
		     member->name) >= (int)(LONGEST_LIST - used))
		memcpy(search->list + LONGEST_LIST, "...", sizeof "...");
	return search->name.size && strlen(member->name) == search->name.size &&
	       !memcmp(member->name, search->name.start, search->name.size);
}

/* "." and "->" are alike, and follow any number of pointers. */
static const char *enter_member(struct pool *pool, struct object *object, struct luge_text name)
{
	struct member_search search = { .name = name };

	for (int i = 0; object->type.class == TYPE_POINTER && i <= LUGE_MOST_LOADS; i++)
		follow_pointer(object);
	if (object->type.class != TYPE_RECORD)
		return pool_format(pool, "what comes before '%.*s' has no fields", (int)name.size,
				   name.start);
	if (dwarf_hasattr(&object->type.die, DW_AT_declaration))
		return pool_format(
			pool, "the debug information does not define %s; try -fstandalone-debug",
			die_name(&object->type.die));
	if (!type_each_member(&object->type, false, take_if_named, &search))
		return pool_format(pool, "there is no field '%.*s' among %s", (int)name.size,
				   name.start, search.list);
	object->type = search.found.type;
	object->bit_offset += search.found.bit_offset;
	object->bit_size = search.found.bit_size;
	return NULL;
}

static const char *enter_element(struct object *object, uint64_t index)
{
	if (object->type.class == TYPE_POINTER)
		follow_pointer(object);
	else if (object->type.class == TYPE_ARRAY)
		object->type = type_of_element(&object->type);
	else
		return "only a pointer or an array can have * or [N]";
	object->bit_offset += 8 * index * object->type.size;
	return index > INT32_MAX || object->bit_offset / 8 > INT32_MAX ? "the index is too large"
								       : NULL;
}

static struct luge_text after(struct luge_text text, size_t size)
{
	const char *start = luge_skip_spaces(text.start + size);

	return (struct luge_text){ start,
				   text.size - least(text.size, (size_t)(start - text.start)) };
}

static const char *take_step(struct pool *pool, struct object *object, struct luge_text *steps)
{
	const char sign = *steps->start;
	const bool is_arrow = sign == '-' && steps->size > 1 && steps->start[1] == '>';
	const struct luge_text rest = after(*steps, 1 + is_arrow);
	const struct luge_text word = { rest.start, path_word_size(rest) };
	char *end;

	*steps = after(rest, word.size);
	if (word.size && (is_arrow || sign == '.'))
		return enter_member(pool, object, word);

	const uint64_t index = strtoull(word.start, &end, 10);

	if (sign != '[' || !word.size || end != word.start + word.size || !steps->size ||
	    *steps->start != ']')
		return "after a parameter's name can come only .FIELD, ->FIELD and [NUMBER]";
	*steps = after(*steps, 1);
	return enter_element(object, index);
}

/* A string that has a length of its own. */
struct counted {
	uint64_t pointer_bit;
	uint64_t length_bit;
	unsigned found; /* a bit for each */
};

static bool find_parts(const struct member *member, void *context)
{
	struct counted *string = context;

	if (member->type.class == TYPE_POINTER && !(string->found & 1)) {
		string->pointer_bit = member->bit_offset;
		string->found |= 1;
	}
	if (!strcmp(member->name, "length") || !strcmp(member->name, "len") ||
	    !strcmp(member->name, "_M_len") || !strncmp(member->name, "__size", strlen("__size"))) {
		string->length_bit = member->bit_offset;
		string->found |= 2;
	}
	return string->found == 3;
}

static bool is_counted_string(struct type *type, struct counted *string)
{
	static const char view[] = "basic_string_view<char,";
	const char *name = type->class == TYPE_RECORD ? die_name(&type->die) : "";

	*string = (struct counted){ .length_bit = LUGE_WORD_BITS };
	if (type_is_gnu_string(type))
		return true;
	return (!strcmp(name, "&str") || !strcmp(name, "&[u8]") ||
		!strncmp(name, view, strlen(view)) ||
		(!strcmp(name, "String") &&
		 type_each_member(type, false, take_if_named,
				  &(struct member_search){ .name = { "vec", 3 } }))) &&
	       type_each_member(type, true, find_parts, string);
}

/* As many as fit. Each number is as the runtime has it once it has widened the value. */
static struct luge_text list_enumerators(struct pool *pool, struct type *type, uint64_t mask,
					 bool is_signed)
{
	char *list = pool_allocate(pool, LONGEST_ENUMERATORS, 1);
	size_t size = 0;
	Dwarf_Die child;

	for (int end = dwarf_child(&type->die, &child); !end;
	     end = dwarf_siblingof(&child, &child)) {
		const uint64_t number = die_number(&child, DW_AT_const_value, 0) & mask;
		const size_t more = (size_t)snprintf(
			list + size, LONGEST_ENUMERATORS - size, "%s%" PRIx64 "=%s",
			size ? "|" : "", is_signed && number > mask / 2 ? number | ~mask : number,
			die_name(&child));

		if (dwarf_tag(&child) == DW_TAG_enumerator && more < LONGEST_ENUMERATORS - size)
			size += more;
	}
	return (struct luge_text){ size ? list : NULL, size };
}

static enum luge_value_kind kind_of(struct type *type)
{
	static const uint8_t kinds[] = {
		[TYPE_SIGNED] = LUGE_VALUE_SIGNED,
		[TYPE_UNSIGNED] = LUGE_VALUE_UNSIGNED,
		[TYPE_BOOL] = LUGE_VALUE_BOOL,
		[TYPE_FLOAT] = LUGE_VALUE_FLOAT,
	};

	if (type->class < TYPE_POINTER)
		return kinds[type->class];

	struct type inner = type_of(&type->die);

	if (type->class == TYPE_ENUM)
		return inner.class == TYPE_UNSIGNED ? LUGE_VALUE_UNSIGNED : LUGE_VALUE_SIGNED;
	return type_is_char(&inner) ? LUGE_VALUE_STRING : LUGE_VALUE_HEX;
}

static const char *take_scalar(struct pool *pool, struct object *object,
			       struct luge_capture_value *value)
{
	const uint64_t bits = object->bit_size ? object->bit_size : 8 * object->type.size;
	const bool is_chosen = value->kind;

	if (!is_chosen) {
		value->kind = kind_of(&object->type);
		value->size = value->kind == LUGE_VALUE_STRING ? LUGE_USUAL_STRING : LUGE_WORD_BITS;
	}
	if (value->kind == LUGE_VALUE_STRING && bits != LUGE_WORD_BITS)
		return "/s needs a pointer, an array or a string";
	if (value->kind == LUGE_VALUE_FLOAT && object->type.class != TYPE_FLOAT)
		return "it is no float, so it cannot have /f";
	if (value->kind != LUGE_VALUE_STRING)
		value->size = (uint8_t)(value->kind == LUGE_VALUE_FLOAT ? bits
									: least(value->size, bits));
	if (!is_chosen && object->type.class == TYPE_ENUM)
		value->enumerators =
			list_enumerators(pool, &object->type, UINT64_MAX >> (LUGE_WORD_BITS - bits),
					 value->kind == LUGE_VALUE_SIGNED);
	value->place = word_at(object, 0, bits);
	return NULL;
}

static const char *take_string(struct object *object, const struct counted *counted,
			       struct luge_capture_value *value)
{
	if (value->kind && value->kind != LUGE_VALUE_STRING)
		return "it can only be a string";
	value->size = value->kind ? value->size : LUGE_USUAL_STRING;
	value->kind = LUGE_VALUE_STRING;
	if (!counted) {
		value->place = address_of(object, object->bit_offset);
		value->size = (uint8_t)(object->type.size ? least(value->size, object->type.size)
							  : value->size);
		return NULL;
	}
	value->length = word_at(object, counted->length_bit, LUGE_WORD_BITS);
	value->place = value->length.origin == LUGE_FROM_GONE
			       ? gone
			       : word_at(object, counted->pointer_bit, LUGE_WORD_BITS);
	return NULL;
}

static const char *take_value(struct pool *pool, struct object *object,
			      struct luge_capture_value *value)
{
	struct member_search search = { 0 };
	struct counted counted;

	for (int i = 0; type_is_reference(&object->type) && i <= LUGE_MOST_LOADS; i++) {
		struct type target = type_of(&object->type.die);

		if (target.class == TYPE_NONE ||
		    (target.class > TYPE_ENUM && !is_counted_string(&target, &counted)))
			break;
		follow_pointer(object);
	}
	if (object->type.class == TYPE_NONE)
		return "it is void";
	if (object->type.class <= TYPE_ENUM)
		return take_scalar(pool, object, value);
	if (is_counted_string(&object->type, &counted))
		return take_string(object, &counted, value);
	if (object->type.class == TYPE_ARRAY)
		return type_of_element(&object->type).size == 1
			       ? take_string(object, NULL, value)
			       : "it is an array; name an element, as in [0]";
	if (object->type.class == TYPE_RECORD)
		type_each_member(&object->type, false, take_if_named, &search);
	return *search.list ? pool_format(pool, "name one of its fields: %s", search.list)
			    : "its type cannot be captured";
}

const char *value_path_follow(struct pool *pool, const struct parameter *parameter, unsigned stars,
			      struct luge_text steps, struct luge_capture_value *value)
{
	struct object object = { .type = parameter->type, .pieces = parameter->pieces };
	const char *problem = NULL;

	value->length = (struct luge_place){ 0 };
	for (steps = after(steps, 0); steps.size && !problem;)
		problem = take_step(pool, &object, &steps);
	for (; stars && !problem; stars--)
		problem = enter_element(&object, 0);
	if (!problem)
		problem = take_value(pool, &object, value);
	return !problem && object.is_too_deep ? TOO_DEEP : problem;
}
