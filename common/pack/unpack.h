/* Unpacks a block of events, from bytes that may be damaged or made up. */
#ifndef LUGE_COMMON_PACK_UNPACK_H
#define LUGE_COMMON_PACK_UNPACK_H

#include "common/pack/packed.h"
#include "common/pack/runs.h"

struct luge_unpack_frame {
	uint32_t exit; /* see luge_tail_head() */
	uint32_t position;
};

/* Room to work in. It need not be cleared. */
struct luge_unpacker {
	struct luge_unpack_frame frames[LUGE_PACKED_MOST_DEPTH + 1];
	uint32_t tokens[LUGE_PACKED_MOST_TOKENS + LUGE_RUNS_SLACK];
	/* The caller puts a whole chunk here. Steps may be read a little past its end. */
	struct luge_packed_chunk head;
	uint32_t body[LUGE_PACKED_MOST_BYTES / sizeof(uint32_t) + 2];
};

/* Whether the header is undamaged, and its sizes are within the limits and agree. */
bool luge_packed_head_is_sound(const struct luge_packed_chunk *head);

/* Whether the header and the outline that follows it are undamaged. */
bool luge_packed_outline_is_sound(const struct luge_packed_chunk *head);

/* Writes `head.words` words, for which LUGE_PACKED_MOST_WORDS are room enough. Returns false if the
 * chunk is damaged. */
bool luge_unpack(struct luge_unpacker *unpacker, uint32_t *words);

#endif
