/* Copies the live blocks of a trace while their threads write to them, and settles where each
 * thread's events end. Here a thread that keeps every event has a ring too, of one block. */
#ifndef LUGE_READER_INDEX_LIVE_RINGS_H
#define LUGE_READER_INDEX_LIVE_RINGS_H

#include "reader/base/hash_map.h"
#include "reader/index/live_copy.h"
#include "reader/index/scanning.h"

/* Start with the first two fields set. */
struct live_rings {
	struct live_copy *copy;
	int descriptor;
	struct place *places; /* where live blocks stand */
	size_t place_count;
	size_t place_capacity;
	struct hash_map by_stream; /* an index into `ends` plus one */
	struct stream_end *ends;
	size_t end_count;
	size_t end_capacity;
};

/* To be told of each events chunk and each segment of the file, before live_rings_copy(). */
void live_rings_note(struct live_rings *rings, const union chunk_head *head, uint64_t offset);

void live_rings_copy(struct live_rings *rings);

/* After that: whether to read a block that has been copied out of its ring. A later one may be half
 * written, or follow a live block that was not yet full. A stream that was not seen has none. */
bool live_rings_admit(const struct live_rings *rings, const struct luge_events_chunk *block);

void live_rings_free(struct live_rings *rings);

#endif
