#include "common/capture.h"

#include "common/format.h"
#include "common/typography.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 16, RESULT_REGISTERS = 2 };

static const char letters[][2] = {
	[LUGE_VALUE_SIGNED] = "i", [LUGE_VALUE_UNSIGNED] = "u", [LUGE_VALUE_HEX] = "x",
	[LUGE_VALUE_BOOL] = "b",   [LUGE_VALUE_FLOAT] = "f",    [LUGE_VALUE_STRING] = "s",
};

static const struct {
	char word[6];
	uint8_t registers;
} origins[] = {
	[LUGE_FROM_GONE] = { "gone", 0 },
	[LUGE_FROM_ARGUMENT] = { "reg", MOST_ARGUMENTS },
	[LUGE_FROM_FLOAT_ARGUMENT] = { "freg", LUGE_FLOAT_REGISTERS },
	[LUGE_FROM_STACK] = { "stack", 0 },
	[LUGE_FROM_RESULT] = { "ret", RESULT_REGISTERS },
	[LUGE_FROM_FLOAT_RESULT] = { "fret", LUGE_FLOAT_REGISTERS },
};

static struct luge_text trimmed(const char *start, const char *end)
{
	start = luge_skip_spaces(start);
	return (struct luge_text){ start, start < end
						  ? luge_trimmed_size(start, (size_t)(end - start))
						  : 0 };
}

bool luge_capture_split(const char *text, struct luge_text *function, uint64_t *address,
			const char **values)
{
	const char *colon = NULL;

	for (const char *at = text; *at; at++) {
		if (at[0] == ':' && at[1] == ':')
			at++;
		else if (*at == ':')
			colon = at;
	}
	if (!colon)
		return false;
	*function = trimmed(text, colon);
	*values = colon + 1;
	*address = 0;

	const char *sign = memchr(function->start, '@', function->size);
	char *end = NULL;
	const uint64_t number = sign && sign[1] == '0' ? strtoull(sign + 1, &end, 16) : 0;

	if (number && end == function->start + function->size) {
		*address = number;
		function->size = (size_t)(sign - function->start);
	}
	return function->size &&
	       luge_capture_next(&(struct luge_capture_reader){ *values, 0 }).size;
}

struct luge_text luge_capture_next(struct luge_capture_reader *reader)
{
	struct luge_text value = { reader->rest, 0 };

	while (!value.size && *reader->rest) {
		const char *end = reader->rest + strcspn(reader->rest, ",");

		value = trimmed(reader->rest, end);
		reader->rest = end + (*end == ',');
	}
	return value;
}

/* These two move the text past what they take. */
static bool take_word(struct luge_text *text, const char *word)
{
	const size_t size = strlen(word);

	if (text->size < size || !luge_spells_name(text->start, size, word))
		return false;
	*text = (struct luge_text){ text->start + size, text->size - size };
	return true;
}

static bool take_number(struct luge_text *text, uint64_t least, uint64_t most, uint64_t *number)
{
	char *end;

	if (!text->size || !luge_is_digit(*text->start))
		return false;
	*number = strtoull(text->start, &end, 10);
	*text = (struct luge_text){ end, text->size - (size_t)(end - text->start) };
	return *number >= least && *number <= most;
}

/* Cuts off and returns what follows the sign, whose `start` is NULL if there is none. */
static struct luge_text cut_at(struct luge_text *text, char sign)
{
	const char *at = memchr(text->start, sign, text->size);
	const char *end = text->start + text->size;

	if (!at)
		return (struct luge_text){ NULL, 0 };
	*text = trimmed(text->start, at);
	return trimmed(at + 1, end);
}

static bool read_format(struct luge_text text, struct luge_capture_value *value)
{
	value->enumerators = cut_at(&text, '{');
	if (value->enumerators.start) {
		const size_t size = value->enumerators.size--;

		if (!size || value->enumerators.start[size - 1] != '}')
			return false;
	}
	for (size_t kind = 0; kind < sizeof letters / sizeof *letters && !value->kind; kind++)
		if (*letters[kind] && take_word(&text, letters[kind]))
			value->kind = (uint8_t)kind;

	const bool is_string = value->kind == LUGE_VALUE_STRING;
	uint64_t size = is_string ? LUGE_USUAL_STRING : LUGE_WORD_BITS;

	if (value->kind == LUGE_VALUE_BOOL)
		size = 8;
	if (text.size &&
	    !take_number(&text, 1, is_string ? LUGE_LONGEST_VALUE : LUGE_WORD_BITS, &size))
		return false;
	value->size = (uint8_t)size;
	return value->kind && !text.size &&
	       (value->kind != LUGE_VALUE_FLOAT || size == LUGE_WORD_BITS ||
		size == LUGE_WORD_BITS / 2);
}

static bool take_origin(struct luge_text *text, struct luge_place *place)
{
	for (size_t i = 0; i < sizeof origins / sizeof *origins; i++) {
		if (!*origins[i].word || !take_word(text, origins[i].word))
			continue;
		place->origin = (enum luge_origin)i;
		if (!origins[i].registers)
			return true;
		if (!take_number(text, 1, origins[i].registers, &place->number))
			return false;
		place->number--; /* users count registers from 1 */
		return true;
	}
	place->origin = LUGE_FROM_NUMBER;
	return take_number(text, 0, UINT64_MAX, &place->number);
}

static bool read_place(struct luge_text text, struct luge_place *place)
{
	uint64_t number;

	if (!take_origin(&text, place))
		return false;
	while (text.size && strchr("+-*", *text.start)) {
		const char sign = *text.start++;

		text.size--;
		if (sign == '*' ? place->loads++ == LUGE_MOST_LOADS
				: place->offsets[place->loads] ||
					  !take_number(&text, 0, INT32_MAX, &number))
			return false;
		if (sign != '*')
			place->offsets[place->loads] = (int32_t)(sign == '+' ? number : -number);
	}
	if (take_word(&text, ">")) {
		if (!take_number(&text, 0, LUGE_WORD_BITS - 1, &number))
			return false;
		place->shift = (uint8_t)number;
	}
	return !text.size;
}

unsigned luge_capture_argument_number(struct luge_text label)
{
	uint64_t number;

	return take_word(&label, "arg") && take_number(&label, 1, MOST_ARGUMENTS, &number) &&
			       !label.size
		       ? (unsigned)number
		       : 0;
}

void luge_capture_find_floats(struct luge_capture_reader *reader)
{
	struct luge_capture_reader ahead = *reader;
	struct luge_capture_value value;

	for (struct luge_text text; (text = luge_capture_next(&ahead)).size;)
		if (!luge_capture_parse(text, 0, &value) && value.kind == LUGE_VALUE_FLOAT)
			reader->floats |= 1U << luge_capture_argument_number(value.label);
	reader->floats &= ~1U;
}

/* Floats and integers each have registers of their own. */
static enum luge_capture_verdict place_by_label(uint32_t floats, struct luge_capture_value *value)
{
	const bool is_float = value->kind == LUGE_VALUE_FLOAT;
	const unsigned argument = luge_capture_argument_number(value->label);
	const unsigned floats_before =
		(unsigned)__builtin_popcount(floats & ((1U << argument) - 1));

	if (luge_spells_name(value->label.start, value->label.size, "return"))
		value->place.origin = is_float ? LUGE_FROM_FLOAT_RESULT : LUGE_FROM_RESULT;
	else if (!argument)
		return LUGE_CAPTURE_NAMED;
	else if (is_float)
		value->place =
			(struct luge_place){ LUGE_FROM_FLOAT_ARGUMENT, .number = floats_before };
	else
		value->place = (struct luge_place){ LUGE_FROM_ARGUMENT,
						    .number = argument - 1 - floats_before };
	return is_float && floats_before >= LUGE_FLOAT_REGISTERS ? LUGE_CAPTURE_BAD_PLACE
								 : LUGE_CAPTURE_GOOD;
}

enum luge_capture_verdict luge_capture_parse(struct luge_text text, uint32_t floats,
					     struct luge_capture_value *value)
{
	const struct luge_text format = cut_at(&text, '/');
	struct luge_text place = cut_at(&text, '@');
	const struct luge_text length = place.start ? cut_at(&place, '#') : place;

	*value = (struct luge_capture_value){ .label = text,
					      .has_format = format.start,
					      .has_place = place.start };
	if (text.size > LUGE_LONGEST_LABEL)
		return LUGE_CAPTURE_LONG_LABEL;
	if (format.start && !read_format(format, value))
		return LUGE_CAPTURE_BAD_FORMAT;
	if (!text.size || (place.start && !read_place(place, &value->place)) ||
	    (length.start && !read_place(length, &value->length)))
		return LUGE_CAPTURE_BAD_PLACE;

	const enum luge_capture_verdict verdict =
		place.start ? LUGE_CAPTURE_GOOD : place_by_label(floats, value);

	if (!value->kind) {
		value->kind = LUGE_VALUE_SIGNED;
		value->size = LUGE_WORD_BITS;
	}
	return verdict;
}

enum { LONGEST_PLACE = 160 };

static void format_place(const struct luge_place *place, char text[LONGEST_PLACE])
{
	const bool is_register = origins[place->origin].registers;
	int size = snprintf(text, LONGEST_PLACE, "%s", origins[place->origin].word);

	if (is_register || place->origin == LUGE_FROM_NUMBER)
		size += snprintf(text + size, LONGEST_PLACE - (size_t)size, "%" PRIu64,
				 place->number + is_register);
	for (unsigned i = 0; i <= place->loads; i++)
		size += snprintf(text + size, LONGEST_PLACE - (size_t)size,
				 place->offsets[i] ? "%s%+d" : "%s", i ? "*" : "",
				 place->offsets[i]);
	if (place->shift)
		snprintf(text + size, LONGEST_PLACE - (size_t)size, ">%u", place->shift);
}

int luge_capture_format(const struct luge_capture_value *value, char *text, size_t size)
{
	const int label_size = (int)value->label.size;
	const bool has_names = value->enumerators.start;
	char place[LONGEST_PLACE];
	char length[LONGEST_PLACE];

	if (value->place.origin == LUGE_FROM_GONE)
		return snprintf(text, size, "%.*s@gone", label_size, value->label.start);
	format_place(&value->place, place);
	format_place(&value->length, length);
	return snprintf(text, size, "%.*s@%s%s%s/%s%u%s%.*s%s", label_size, value->label.start,
			place, *length ? "#" : "", length, letters[value->kind], value->size,
			has_names ? "{" : "", (int)value->enumerators.size,
			has_names ? value->enumerators.start : "", has_names ? "}" : "");
}

const char *luge_capture_advice(enum luge_capture_verdict verdict)
{
	switch (verdict) {
	case LUGE_CAPTURE_GOOD:
		return NULL;
	case LUGE_CAPTURE_NAMED:
		return "arg1 to arg16, or return; 'luge list --capture' turns names into what "
		       "works here";
	case LUGE_CAPTURE_BAD_FORMAT:
		return "/s, /x or /f after a value, or one with a size: /s1 to /s255, /i32, /u8, "
		       "/f32";
	case LUGE_CAPTURE_LONG_LABEL:
		return "values of at most 63 bytes each";
	default:
		return "a value such as arg1, or one that 'luge list --capture' has printed";
	}
}
