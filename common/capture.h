/* The text of `capture`: FUNC:VALUE,... docs/causes.md has the grammar. Nothing here
 * allocates. */
#ifndef LUGE_COMMON_CAPTURE_H
#define LUGE_COMMON_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	LUGE_MAX_CAPTURES = 64,
	LUGE_MAX_VALUES = 256, /* in all of them */
	LUGE_MOST_LOADS = 7,
	LUGE_USUAL_STRING = 128,
	LUGE_WORD_BITS = 64,
	LUGE_FLOAT_REGISTERS = 8, /* for arguments, on both CPUs */
};

struct luge_text {
	const char *start;
	size_t size;
};

enum luge_origin {
	LUGE_FROM_NOTHING,
	LUGE_FROM_GONE, /* it was optimised out */
	LUGE_FROM_NUMBER,
	LUGE_FROM_ARGUMENT, /* a general register, in the order of the ABI; then the stack */
	LUGE_FROM_FLOAT_ARGUMENT,
	LUGE_FROM_STACK, /* the address of the first argument there */
	LUGE_FROM_RESULT,
	LUGE_FROM_FLOAT_RESULT,
};

/* How to come by a word. To the origin add the first offset. Then, for each load, read memory
 * there and add the next offset. Last, shift right. */
struct luge_place {
	enum luge_origin origin;
	uint8_t loads;
	uint8_t shift;
	uint64_t number; /* the word itself, or which register, from 0 */
	int32_t offsets[LUGE_MOST_LOADS + 1];
};

struct luge_capture_value {
	struct luge_text label;
	struct luge_place place;
	struct luge_place length;     /* of a string that is counted, and not ended by NUL */
	uint8_t kind;                 /* enum luge_value_kind */
	uint8_t size;                 /* bits of a number, or the most bytes of a string */
	bool has_format;              /* else those two are the default */
	bool has_place;               /* else that is what its label stands for */
	struct luge_text enumerators; /* NUMBER=NAME|..., each number as 64 bits in hex */
};

/* Divides a capture at the last colon that is no part of "::". Returns false if a side is empty.
 * The function may end in @ADDRESS, which then goes to `*address`; else that is 0. */
bool luge_capture_split(const char *text, struct luge_text *function, uint64_t *address,
			const char **values);

/* Reads a list of values. Set the first field, and leave the other 0. */
struct luge_capture_reader {
	const char *rest;
	uint32_t floats; /* bit N is set if argN has /f */
};

/* The next value as it is written, or one of size 0 at the end. */
struct luge_text luge_capture_next(struct luge_capture_reader *reader);

/* Sets `floats`, which says where each argN lies. Call it before the first luge_capture_next(). */
void luge_capture_find_floats(struct luge_capture_reader *reader);

enum luge_capture_verdict {
	LUGE_CAPTURE_GOOD,
	LUGE_CAPTURE_NAMED, /* it has no place */
	LUGE_CAPTURE_BAD_FORMAT,
	LUGE_CAPTURE_BAD_PLACE,
	LUGE_CAPTURE_LONG_LABEL,
};

/* `value` points into the text. */
enum luge_capture_verdict luge_capture_parse(struct luge_text text, uint32_t floats,
					     struct luge_capture_value *value);

/* Writes text that parses to the same value, as snprintf() does. */
int luge_capture_format(const struct luge_capture_value *value, char *text, size_t size);

/* Which parameter argN is, from 1, or 0 for any other label. */
unsigned luge_capture_argument_number(struct luge_text label);

/* What a value should have been, for a message; NULL if it is good. */
const char *luge_capture_advice(enum luge_capture_verdict verdict);

static inline bool luge_place_is_at_exit(const struct luge_place *place)
{
	return place->origin == LUGE_FROM_RESULT || place->origin == LUGE_FROM_FLOAT_RESULT;
}

#endif
