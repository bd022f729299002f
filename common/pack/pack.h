/* Packs a block of events. It calls nothing but memcpy and memset. */
#ifndef LUGE_COMMON_PACK_PACK_H
#define LUGE_COMMON_PACK_PACK_H

#include "common/pack/packed.h"
#include "common/pack/runs.h"

/* An entry whose exit has yet to come. */
struct luge_pack_frame {
	uint32_t exit; /* see luge_tail_head(); 0 once the entry is in the outline */
	const uint32_t *record;
	uint32_t reading; /* the low half of the latest reading of the clock, at that time */
};

/* Room to work in, most of which is seldom touched. It need not be cleared. */
struct luge_packer {
	struct luge_runs_table table;
	uint32_t bottom_record[LUGE_ENTRY_WORDS]; /* of the first frame, which has no entry */
	struct luge_pack_frame frames[LUGE_PACKED_MOST_DEPTH + 1];
	uint32_t tokens[LUGE_PACKED_MOST_TOKENS + LUGE_RUNS_SLACK];
	uint8_t steps[LUGE_PACKED_MOST_WORDS / LUGE_EXIT_WORDS * LUGE_LONGEST_STEP_SIZE];
	/* The chunk that it makes. */
	struct luge_packed_chunk head;
	uint32_t body[LUGE_PACKED_MOST_BYTES / sizeof(uint32_t)];
};

/* Takes any `count` words, which unpacking gives back exactly. Returns false, and no chunk, if that
 * would not be smaller. */
bool luge_pack(struct luge_packer *packer, const struct luge_events_chunk *block,
	       const uint32_t *words, uint32_t count);

#endif
