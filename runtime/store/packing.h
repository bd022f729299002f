/* Adds blocks of events to a file, packed. */
#ifndef LUGE_RUNTIME_STORE_PACKING_H
#define LUGE_RUNTIME_STORE_PACKING_H

#include "runtime/store/file.h"

/* Adds the block's first `count` words. They go as they are if packing would gain nothing, or there
 * is no memory for it. Must be guarded. */
enum luge_loss luge_block_append(struct luge_file *file, const struct luge_events_chunk *block,
				 uint32_t count);

/* In the child of a fork: frees the memory that the other threads were packing in. */
void luge_packers_forked(void);

#endif
