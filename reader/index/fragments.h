/* Puts together the chunks that were too large for a segment. */
#ifndef LUGE_READER_INDEX_FRAGMENTS_H
#define LUGE_READER_INDEX_FRAGMENTS_H

#include "common/segments.h"
#include "reader/base/pool.h"

#include <stdbool.h>

/* All zero is empty. */
struct fragments {
	struct fragment *parts;
	size_t count;
	size_t capacity;
};

/* Notes the fragment that stands at `offset`, and lies within the file. Returns false if it makes
 * no sense. */
bool fragments_add(struct pool *pool, struct fragments *fragments,
		   const struct luge_fragment_chunk *chunk, int descriptor, uint64_t offset);

/* The `size` bytes of a chunk, with a NUL after them. They last until this returns. */
typedef void whole_chunk_reader(void *context, const char *bytes, size_t size);

/* Gives `take` each chunk that has all its parts, the oldest first, and empties the list. */
void fragments_join(struct pool *pool, struct fragments *fragments, whole_chunk_reader *take,
		    void *context);

#endif
