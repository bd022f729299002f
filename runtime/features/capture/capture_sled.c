#include "runtime/features/capture/capture.h"

#include "common/typography.h"
#include "runtime/base/clock.h"
#include "runtime/base/side_stack.h"
#include "runtime/port/peek.h"
#include "runtime/record/append.h"

/* A value as it is being worked out. `number` holds it unless it is a text. */
struct reading {
	struct luge_value value;
	uint64_t number;
	char text[LUGE_LONGEST_VALUE + 1];
};

/* As far as the page reaches. Returns how much that was, or 0 if it cannot be read. */
static size_t peek_in_page(uintptr_t address, void *bytes, size_t size)
{
	const size_t room = LUGE_SMALLEST_PAGE - address % LUGE_SMALLEST_PAGE;
	const struct luge_peek peek = { address, bytes, size < room ? size : room };
	bool is_done;

	LUGE_CALL_FROM_SLED(luge_os_peek, &peek, &is_done);
	return is_done ? peek.size : 0;
}

/* Replaces the address by what stands there, unless it fails. */
static bool load(uint64_t *word, size_t size)
{
	uint64_t loaded = 0;

	for (size_t done = 0, more; done < size; done += more)
		if (!(more = peek_in_page(*word + done, (char *)&loaded + done, size - done)))
			return false;
	*word = loaded;
	return true;
}

static bool read_origin(const struct luge_place *place, const struct luge_sled_frame *frame,
			uint64_t *word)
{
	uint64_t floats[LUGE_FLOAT_REGISTERS];
	const uint64_t number = place->number;

	*word = luge_cpu_stack_arguments(frame);
	switch (place->origin) {
	case LUGE_FROM_STACK:
		return true;
	case LUGE_FROM_ARGUMENT:
		if (number >= LUGE_ARGUMENT_REGISTERS) {
			*word += (number - LUGE_ARGUMENT_REGISTERS) * sizeof *word;
			return load(word, sizeof *word);
		}
		*word = luge_cpu_argument(frame, (unsigned)number);
		return true;
	case LUGE_FROM_RESULT:
		*word = luge_cpu_result(frame, number & 1);
		return true;
	case LUGE_FROM_FLOAT_ARGUMENT:
	case LUGE_FROM_FLOAT_RESULT:
		luge_cpu_read_floats(floats);
		*word = floats[number % LUGE_FLOAT_REGISTERS];
		return true;
	default:
		*word = number;
		return true;
	}
}

/* The last load takes only the bytes that have `bits`, since memory may end after them. On failure
 * `*word` is the address that could not be read. */
static bool read_place(const struct luge_place *place, const struct luge_sled_frame *frame,
		       unsigned bits, uint64_t *word)
{
	const unsigned loads = place->loads & LUGE_MOST_LOADS;
	const unsigned shift = place->shift % LUGE_WORD_BITS;
	const size_t last_size =
		(shift + bits < LUGE_WORD_BITS ? shift + bits + 7 : LUGE_WORD_BITS) / 8;

	if (!read_origin(place, frame, word))
		return false;
	for (unsigned i = 0; i < loads; i++) {
		*word += (uint64_t)place->offsets[i];
		if (!load(word, i + 1 < loads ? sizeof *word : last_size))
			return false;
	}
	*word = (*word + (uint64_t)place->offsets[loads]) >> shift;
	return true;
}

static void set_number(struct reading *reading, enum luge_value_kind kind, uint8_t size)
{
	reading->value.kind = kind;
	reading->value.bytes = &reading->number;
	reading->value.size = size;
}

/* `number` has the address. One byte more than may be kept shows whether the string goes on. */
static void read_string(struct reading *reading, uint8_t most, const uint64_t *length)
{
	const size_t wanted = length && *length <= most ? *length : most + 1U;
	size_t size = 0;
	bool has_ended = false;

	while (size < wanted && !has_ended) {
		const size_t end = size + peek_in_page(reading->number + size, reading->text + size,
						       wanted - size);

		if (end == size)
			break;
		while (size < end && (length || reading->text[size]))
			size++;
		has_ended = size < end;
	}
	has_ended |= length && size == *length && size <= most;
	if (!size && !has_ended) {
		set_number(reading, reading->number ? LUGE_VALUE_UNREADABLE : LUGE_VALUE_NULL,
			   reading->number ? sizeof reading->number : 0);
		return;
	}
	reading->value.kind = has_ended ? LUGE_VALUE_STRING : LUGE_VALUE_CUT_STRING;
	reading->value.bytes = reading->text;
	reading->value.size = size < most ? (uint8_t)size : most;
}

/* Leaves the number as it is if the list has no name for it. */
static void name_enumerator(struct reading *reading, struct luge_text list)
{
	const char *end = list.start + list.size;

	for (const char *at = list.start; at < end; at++) {
		uint64_t number = 0;

		for (; at < end && *at != '='; at++)
			number = number << 4 |
				 (uint64_t)(luge_is_digit(*at) ? *at - '0'
							       : luge_lower(*at) - 'a' + 10);

		const char *name = ++at;

		while (at < end && *at != '|')
			at++;
		if (number == reading->number && name < at) {
			reading->value.kind = LUGE_VALUE_NAME;
			reading->value.bytes = name;
			reading->value.size =
				(uint8_t)(at - name < LUGE_LONGEST_VALUE ? at - name
									 : LUGE_LONGEST_VALUE);
			return;
		}
	}
}

static void narrow(struct reading *reading, const struct luge_capture_value *wanted)
{
	const unsigned spare = (unsigned)(LUGE_WORD_BITS - wanted->size) % LUGE_WORD_BITS;
	const uint64_t high = reading->number << spare;

	reading->number = wanted->kind == LUGE_VALUE_SIGNED ? (uint64_t)((int64_t)high >> spare)
							    : high >> spare;
	set_number(reading, wanted->kind, wanted->size > 32 ? sizeof(uint64_t) : sizeof(uint32_t));
	if (wanted->enumerators.start)
		name_enumerator(reading, wanted->enumerators);
}

static void read_value(struct reading *reading, const struct luge_capture_value *wanted,
		       const struct luge_sled_frame *frame)
{
	const bool is_string = wanted->kind == LUGE_VALUE_STRING;
	const bool is_counted = wanted->length.origin;
	uint64_t length = 0;

	if (wanted->place.origin == LUGE_FROM_GONE || wanted->length.origin == LUGE_FROM_GONE) {
		set_number(reading, LUGE_VALUE_OPTIMISED_OUT, 0);
	} else if (is_counted && !read_place(&wanted->length, frame, LUGE_WORD_BITS, &length)) {
		reading->number = length;
		set_number(reading, LUGE_VALUE_UNREADABLE, sizeof length);
	} else if (!read_place(&wanted->place, frame, is_string ? LUGE_WORD_BITS : wanted->size,
			       &reading->number)) {
		set_number(reading, LUGE_VALUE_UNREADABLE, sizeof reading->number);
	} else if (is_string) {
		read_string(reading, wanted->size, is_counted ? &length : NULL);
	} else {
		narrow(reading, wanted);
	}
}

/* Memory is read by system calls, whose time is no function's. */
static void read_and_note_pause(struct reading *reading, const struct luge_capture_value *wanted,
				const struct luge_sled_frame *frame)
{
	const uint64_t since = luge_clock_ticks();

	read_value(reading, wanted, frame);

	const uint64_t ticks = luge_clock_ticks() - since;
	const uint32_t words[] = { (uint32_t)ticks, (uint32_t)(ticks >> 32) };

	luge_append_record(LUGE_RECORD_PAUSE, words, 2, NULL, 0);
}

static void keep_value(const struct luge_capture_value *wanted, uint32_t tag,
		       const struct luge_sled_frame *frame)
{
	struct reading reading;

	if (luge_place_is_at_exit(&wanted->place) == ((tag & 3) == LUGE_KIND_ENTRY))
		return;
	reading.value.label = wanted->label.start;
	reading.value.label_size = (uint8_t)wanted->label.size;
	if ((tag & 3) == LUGE_KIND_TAIL)
		set_number(&reading, LUGE_VALUE_TAIL_CALL, 0);
	else if (wanted->place.loads || wanted->kind == LUGE_VALUE_STRING)
		read_and_note_pause(&reading, wanted, frame);
	else
		read_value(&reading, wanted, frame);
	luge_append_value(luge_tag_id(tag), (uint32_t)(uintptr_t)frame, &reading.value);
}

void luge_capture_values(const struct luge_recording *recording, uint8_t set, uint32_t tag,
			 const struct luge_sled_frame *frame)
{
	const struct luge_capture_plan *plan = &luge_capture_plans[recording->slot];

	for (uint64_t left = recording->capture_sets[set]; left; left &= left - 1) {
		const int capture = __builtin_ctzll(left);

		for (uint32_t i = capture ? plan->ends[capture - 1] : 0; i < plan->ends[capture];
		     i++)
			keep_value(&plan->values[i], tag, frame);
	}
}
