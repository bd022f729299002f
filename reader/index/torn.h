/* A copy that `cp` made of a live trace has each piece from another moment. This finds the blocks
 * that were caught unfinished or half overwritten, as far as that can be told. */
#ifndef LUGE_READER_INDEX_TORN_H
#define LUGE_READER_INDEX_TORN_H

#include "reader/index/scanning.h"
#include "reader/index/stream.h"

/* Cuts such blocks back to what is sound, and marks them. The stream still has all copies of its
 * blocks, and the file's clock is set. */
void torn_blocks_mark(const struct scan *scan, struct stream *stream);

#endif
