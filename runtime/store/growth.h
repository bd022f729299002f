/* New segments at the end of a flight recorder's file.
 *
 * Their room is taken by one exchange on the header's `end`, and gets its rows afterwards. Until
 * then `end` falls short of the page boundary by as many bytes as there are segments, and the
 * directory holds the same value. So if the process is killed in between, the next one that needs
 * room gives them their rows. They stay lost if a chunk of another kind is added first, or if a
 * process that lost the exchange has overwritten the directory's value. */
#ifndef LUGE_RUNTIME_STORE_GROWTH_H
#define LUGE_RUNTIME_STORE_GROWTH_H

#include "runtime/store/directory.h"

/* Below LUGE_CHUNK_ALIGN, or the next chunk could begin inside the last segment. */
enum { LUGE_MOST_AT_ONCE = 32 };

/* Adds up to `*count` segments side by side, and gives their rows. They begin free, and are not
 * counted in `free_segments`. */
enum luge_loss luge_grow(struct luge_directory *directory, uint32_t *rows, uint32_t *count);

#endif
