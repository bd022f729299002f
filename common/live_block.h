/* Copies the records of a block that a thread may be adding to. Whether the block was replaced
 * meanwhile is the caller's to check, by its sequence. */
#ifndef LUGE_COMMON_LIVE_BLOCK_H
#define LUGE_COMMON_LIVE_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct luge_live_block {
	/* Copies its first `count` words. A call must see all that an earlier one's words imply:
	 * whatever their thread had stored before them. */
	void (*read)(void *context, uint32_t *words, uint32_t count);
	void *context;
	uint32_t capacity; /* in words */
	bool has_ended;    /* nothing more is added, so one reading will do */
};

/* Fills `words` with the block as it was at some instant, its unfinished records blanked. Returns
 * how many are in use, or 0 if it would not settle. Both buffers have the block's capacity. */
uint32_t luge_live_block_copy(const struct luge_live_block *block, uint32_t *words,
			      uint32_t *scratch);

#endif
