/* Where the parts of an object lie at a sled. */
#ifndef LUGE_READER_SYMBOLS_PIECES_H
#define LUGE_READER_SYMBOLS_PIECES_H

#include "common/capture.h"

enum { MOST_PIECES = 8 };

#define WHOLE_OBJECT UINT32_MAX

struct piece {
	uint32_t offset; /* in the object, in bytes */
	uint32_t size;
	bool is_in_memory; /* `place` gives its address, and not its value */
	struct luge_place place;
};

/* What no piece covers is gone. */
struct pieces {
	struct piece all[MOST_PIECES];
	size_t count;
};

static inline void pieces_add(struct pieces *pieces, struct piece piece)
{
	if (pieces->count < MOST_PIECES)
		pieces->all[pieces->count++] = piece;
}

static inline struct pieces pieces_in_memory(struct luge_place address)
{
	return (struct pieces){ { { 0, WHOLE_OBJECT, true, address } }, 1 };
}

/* Makes the place that of the word at the address that it gives. Returns false if that is one load
 * too many. */
static inline bool place_load(struct luge_place *place)
{
	if (place->loads == LUGE_MOST_LOADS)
		return false;
	place->loads++;
	return true;
}

#endif
