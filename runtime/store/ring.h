/* The blocks of a ring, each of which has a segment of the file. */
#ifndef LUGE_RUNTIME_STORE_RING_H
#define LUGE_RUNTIME_STORE_RING_H

#include "runtime/store/block.h"
#include "runtime/store/room.h"

/* Sets up `*count` blocks at most, and says how many. They are mapped side by side over `pages`,
 * each with the first `size` bytes of its segment. */
enum luge_loss luge_ring_map(struct luge_directory *directory, enum luge_need need,
			     struct luge_block *blocks, uint32_t *count, uint8_t *pages,
			     size_t size);

/* Maps the whole of the block's segment over `pages`, and moves the block there. What was mapped
 * before still leads to the same records. */
enum luge_loss luge_ring_widen(struct luge_directory *directory, struct luge_block *block,
			       uint8_t *pages);

/* Says between which times the block is in use. The second is 0 while it still is. */
void luge_ring_stamp(const struct luge_block *block, uint64_t first_ticks, uint64_t last_ticks);

/* Its header has been filled in, and its thread is about to write. */
void luge_ring_note_begun(struct luge_directory *directory, const struct luge_block *block);

/* For a block that nothing will write to again. Its segment stays only if an incident wants it. */
void luge_ring_retire(struct luge_directory *directory, struct luge_segment_row *row);

/* Before the block is overwritten: copies it if an incident wants it. */
enum luge_loss luge_ring_keep(struct luge_directory *directory, const struct luge_block *block);

#endif
