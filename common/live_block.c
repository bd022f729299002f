#include "common/live_block.h"

#include "common/format.h"

#include <string.h>

enum { TRIES = 8 };

static uint32_t last_word(const uint32_t *words, uint32_t count)
{
	while (count && !words[count - 1])
		count--;
	return count;
}

/* A record is whole once its time is stored. Only a time among the `settled` words counts, since
 * that was there before the last reading began. The record itself may reach past them. */
static uint32_t keep_whole_records(uint32_t *words, uint32_t settled, uint32_t capacity)
{
	uint32_t used = 0;

	for (uint32_t at = 0; at < settled;) {
		const uint32_t size = luge_record_words(words[at]);

		if (size > capacity - at)
			break;
		if (size > 1 && (at + 1 == settled || !words[at + 1]))
			memset(words + at, 0, size * sizeof *words);
		else if (words[at])
			used = at + size;
		at += size;
	}
	return used;
}

/* A word only ever changes from 0, or from a void record to padding. So where two readings agree,
 * they are the block as it was between them. */
uint32_t luge_live_block_copy(const struct luge_live_block *block, uint32_t *words,
			      uint32_t *scratch)
{
	block->read(block->context, words, block->capacity);

	const uint32_t seen = last_word(words, block->capacity);

	if (block->has_ended)
		return keep_whole_records(words, seen, block->capacity);
	for (int i = 0; i < TRIES; i++) {
		memcpy(scratch, words, seen * sizeof *words);
		block->read(block->context, words, block->capacity);
		if (!memcmp(scratch, words, seen * sizeof *words))
			return keep_whole_records(words, seen, block->capacity);
	}
	return 0;
}
