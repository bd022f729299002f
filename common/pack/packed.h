/* A block of events, packed. docs/format.md is the specification.
 *
 * The records become tokens, which are the same wherever on the stack the same calls are made, and
 * time steps. Runs of tokens that have come before are then replaced by references. Each block is
 * packed by itself, so it can be read, or lost, by itself. */
#ifndef LUGE_COMMON_PACK_PACKED_H
#define LUGE_COMMON_PACK_PACKED_H

#include "common/format.h"

#include <stddef.h>

/* Followed by the outline, the coded tokens and the time steps. */
struct luge_packed_chunk {
	struct luge_events_chunk block; /* as it was, but for `type`, `size` and `live` */
	uint32_t words;                 /* of records, once unpacked */
	uint32_t events;                /* the entries and exits among them */
	/* The outline is the records that a reader needs to keep track of the stack without
	 * unpacking: all but the plain calls that begin and end in the block. 0 if there is none.
	 */
	uint32_t outline_words;
	uint32_t tokens;
	uint32_t code_size;
	uint32_t outline_check;
	uint32_t body_check; /* of the coded tokens and the steps */
	uint32_t head_check; /* of all the bytes before it */
};

_Static_assert(sizeof(struct luge_packed_chunk) == 136, "layout of the file");

enum {
	LUGE_PACKED_MOST_WORDS = 32 << 10,
	LUGE_PACKED_MOST_TOKENS = LUGE_PACKED_MOST_WORDS,
	LUGE_PACKED_MOST_OUTLINE = LUGE_PACKED_MOST_WORDS / 8,
	LUGE_PACKED_MOST_DEPTH = LUGE_PACKED_MOST_WORDS / LUGE_ENTRY_WORDS + 1,
	/* Of all that follows the header. A block that needs more is not worth packing. */
	LUGE_PACKED_MOST_BYTES = 4 * LUGE_PACKED_MOST_WORDS,
};

/* A token's low two bits are the kind of its record.
 *
 *   entry        drop / 8 << 21 | coarse << 20 | head, where drop is how far its position lies
 *                below that of the innermost open entry
 *   exit, tail   coarse << 20 | kind; it ends the innermost open entry
 *   other        coarse << 20 | one of the escapes below */
enum {
	LUGE_TOKEN_COARSE = 1 << 20, /* its time is LUGE_TIME_COARSE, and it has no step */
	LUGE_TOKEN_DROP_SHIFT = 21,
	LUGE_TOKEN_DROP_UNIT = 8,
	LUGE_TOKEN_WIDE_ENTRY = 0 << 2, /* the head and the drop follow */
	LUGE_TOKEN_STRAY_EXIT = 1 << 2, /* the head follows */
	LUGE_TOKEN_RECORD = 2 << 2,     /* its words follow, but for the time */
};

/* A step is the low half of a time less the one before: a byte, or this and 16 bits, or those all
 * ones too and 32 bits. */
enum { LUGE_STEP_ESCAPE = 0xff, LUGE_LONGEST_STEP_SIZE = 7 };

/* Finds damage, not forgery. */
uint32_t luge_packed_check(const void *bytes, size_t size);

static inline uint32_t luge_packed_head_check(const struct luge_packed_chunk *head)
{
	return luge_packed_check(head, offsetof(struct luge_packed_chunk, head_check));
}

#endif
