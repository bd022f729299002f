/* Finds the next chunk where none stands. */
#ifndef LUGE_READER_INDEX_CHUNK_SEARCH_H
#define LUGE_READER_INDEX_CHUNK_SEARCH_H

#include <stdint.h>

/* The first offset from `offset` on where a chunk's magic stands; `end` or more if there is none.
 * What lies before it should be zeros: the size of what is not is added to `*damaged`. */
uint64_t chunk_search(int descriptor, uint64_t offset, uint64_t end, uint64_t *damaged);

#endif
