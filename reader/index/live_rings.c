/* A ring is copied as it was at one reading of its headers. Every block but the newest was complete
 * then, so it needs one reading, and a look at its header afterwards. Nothing newer is taken. */
#include "reader/index/live_rings.h"

#include "common/live_block.h"
#include "reader/base/files.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

enum {
	TRIES = 16, /* for a ring whose thread overtakes the copying */
	ROUNDS = 4, /* for places that have gone to other threads meanwhile */
};

/* A block that stands by itself has a segment of zeros here. */
struct block_head {
	struct luge_segment_chunk segment;
	struct luge_events_chunk events;
};

struct place {
	uint64_t offset;
	uint32_t size;
	bool is_segment;
	struct block_head head; /* as last read; its sequence is 0 if it held no block */
};

struct stream_end {
	uint64_t sequence;
	bool is_copied;
};

struct records {
	int descriptor;
	uint64_t offset;
};

static size_t events_offset(const struct place *place)
{
	return place->is_segment ? sizeof place->head.segment : 0;
}

static struct block_head read_head(const struct live_rings *rings, const struct place *place)
{
	struct block_head head = { 0 };
	const size_t size = events_offset(place) + sizeof head.events;

	read_at(rings->descriptor, place->offset, (char *)&head + sizeof head - size, size);
	if (head.events.chunk.magic != LUGE_CHUNK_MAGIC ||
	    head.events.chunk.type != LUGE_CHUNK_EVENTS ||
	    head.events.chunk.size < sizeof head.events ||
	    (place->is_segment && (!head.segment.generation || head.segment.used < sizeof head)))
		head.events.sequence = 0;
	return head;
}

/* The sequence alone would not do: short threads that follow each other all have the same. */
static bool is_same_block(const struct block_head *a, const struct block_head *b)
{
	return a->events.sequence == b->events.sequence &&
	       a->events.thread.stream == b->events.thread.stream &&
	       a->events.chunk.time.ticks == b->events.chunk.time.ticks &&
	       a->segment.generation == b->segment.generation;
}

/* One reading can be part old and part new. */
static void look_at(const struct live_rings *rings, struct place *place)
{
	const struct block_head first = read_head(rings, place);

	place->head = read_head(rings, place);
	if (!is_same_block(&first, &place->head))
		place->head.events.sequence = 0;
}

static struct stream_end *end_of(struct live_rings *rings, uint32_t stream)
{
	struct pool *pool = rings->copy->out->pool;

	if (!hash_map_get(&rings->by_stream, stream)) {
		rings->ends = pool_reserve(pool, rings->ends, &rings->end_capacity,
					   rings->end_count + 1, sizeof *rings->ends);
		hash_map_set(pool, &rings->by_stream, stream, (uint32_t)++rings->end_count);
	}
	return &rings->ends[hash_map_get(&rings->by_stream, stream) - 1];
}

/* Such a block will be found: live, or else complete in whatever copy its thread has made. */
static void note_block(struct live_rings *rings, const struct luge_events_chunk *block)
{
	if (block->sequence) {
		struct stream_end *end = end_of(rings, block->thread.stream);

		if (!end->is_copied)
			end->sequence = greatest(end->sequence, block->sequence);
	}
}

void live_rings_note(struct live_rings *rings, const union chunk_head *head, uint64_t offset)
{
	struct place place = { .offset = offset,
			       .size = head->chunk.size,
			       .is_segment = head->chunk.type == LUGE_CHUNK_SEGMENT };

	if (place.is_segment ? head->segment.holds == LUGE_SEGMENT_LIVE : head->events.live) {
		if (place.size < events_offset(&place) + sizeof head->events)
			return;
		rings->places =
			pool_reserve(rings->copy->out->pool, rings->places, &rings->place_capacity,
				     rings->place_count + 1, sizeof place);
		rings->places[rings->place_count++] = place;
	} else if (!place.is_segment) {
		note_block(rings, &head->events);
	} else if (head->segment.holds == LUGE_SEGMENT_KEPT) {
		look_at(rings, &place);
		note_block(rings, &place.head.events);
	}
}

static void read_words(void *context, uint32_t *words, uint32_t count)
{
	const struct records *records = context;

	read_at(records->descriptor, records->offset, words, count * sizeof *words);
}

/* Its header is read anew, since a block can grow. */
static uint32_t words_in(const struct place *place, const struct block_head *head)
{
	const uint64_t end =
		place->is_segment ? least(head->segment.used, place->size) : place->size;
	const uint64_t size = least(head->events.chunk.size, end - events_offset(place));

	return (uint32_t)((size - sizeof head->events) / sizeof(uint32_t));
}

enum outcome { COPIED, NOTHING_YET, OVERWRITTEN };

static enum outcome copy_block(struct live_rings *rings, const struct place *place, bool is_newest)
{
	struct block_head head = read_head(rings, place);

	if (!is_same_block(&head, &place->head))
		return OVERWRITTEN;

	const size_t head_size = events_offset(place) + sizeof head.events;
	struct records records = { rings->descriptor, place->offset + head_size };
	uint32_t count = words_in(place, &head);
	char *room = live_copy_room(rings->copy,
				    head_size + (is_newest ? 2 : 1) * sizeof(uint32_t) * count);
	uint32_t *words = (uint32_t *)(room + head_size);

	if (is_newest)
		count = luge_live_block_copy(
			&(struct luge_live_block){ read_words, &records, count, false }, words,
			words + count);
	else
		read_words(&records, words, count);

	const struct block_head after = read_head(rings, place);

	if (!is_same_block(&head, &after))
		return OVERWRITTEN;
	if (!count)
		return NOTHING_YET;
	head.events.chunk.size = (uint32_t)(sizeof head.events + count * sizeof *words);
	head.segment.chunk.size = head.segment.used = (uint32_t)(head_size + count * sizeof *words);
	memcpy(room, (char *)&head + sizeof head - head_size, head_size);
	live_copy_keep(rings->copy, head.segment.used);
	return COPIED;
}

static int compare_places(const void *left, const void *right)
{
	const struct luge_events_chunk *a = &((const struct place *)left)->head.events;
	const struct luge_events_chunk *b = &((const struct place *)right)->head.events;

	return a->thread.stream != b->thread.stream ? order_of(a->thread.stream, b->thread.stream)
						    : order_of(a->sequence, b->sequence);
}

static void look_at_all(struct live_rings *rings, struct place *places, size_t count)
{
	for (size_t at = 0; at < count; at++) {
		look_at(rings, &places[at]);
		note_block(rings, &places[at].head.events);
	}
	qsort(places, count, sizeof *places, compare_places);
}

/* Goes from the oldest block on, to stay ahead of the thread. Returns how many were overwritten
 * first, and what became of the newest. */
static size_t copy_in_order(struct live_rings *rings, uint32_t stream, const struct place *places,
			    size_t count, enum outcome *newest)
{
	const uint64_t last = end_of(rings, stream)->sequence;
	size_t missed = 0;

	*newest = OVERWRITTEN;
	for (const struct place *place = places; place < places + count; place++) {
		const struct luge_events_chunk *block = &place->head.events;

		if (block->thread.stream != stream || !block->sequence)
			continue;
		*newest = copy_block(rings, place, block->sequence == last);
		missed += *newest == OVERWRITTEN;
		/* Its thread has not filled it, so any copy that turns up is a later one. */
		if (*newest == NOTHING_YET && block->sequence == last)
			end_of(rings, stream)->sequence = last - 1;
	}
	return missed;
}

/* Returns whether the places are still the stream's. */
static bool copy_ring(struct live_rings *rings, uint32_t stream, struct place *places, size_t count)
{
	uint64_t size = places->size;
	bool is_kept = true;

	for (size_t at = 0; at < count; at++)
		size += places[at].size;
	live_copy_prepare(rings->copy, size);

	const uint64_t written = rings->copy->written;

	for (int left = TRIES; left--;) {
		enum outcome newest;

		rings->copy->gathered = 0;
		look_at_all(rings, places, count);
		is_kept = places->head.events.thread.stream == stream &&
			  places[count - 1].head.events.thread.stream == stream;

		const size_t missed = copy_in_order(rings, stream, places, count, &newest);

		/* Starting again would not bring back what another thread has overwritten, and
		 * would fill the scratch file if the ring is too large for memory. */
		if (!is_kept || rings->copy->written != written ||
		    (newest != OVERWRITTEN && missed <= count / 2))
			break;
	}
	end_of(rings, stream)->is_copied = true;
	return is_kept;
}

void live_rings_copy(struct live_rings *rings)
{
	struct place *places = rings->places;
	bool is_done = !rings->place_count;

	for (int left = ROUNDS; left && !is_done; left--) {
		look_at_all(rings, places, rings->place_count);
		is_done = true;
		for (size_t first = 0, end = 0; first < rings->place_count; first = end) {
			const uint32_t stream = places[first].head.events.thread.stream;

			while (end < rings->place_count &&
			       places[end].head.events.thread.stream == stream)
				end++;
			if (stream && !end_of(rings, stream)->is_copied)
				is_done &= copy_ring(rings, stream, places + first, end - first);
		}
	}
}

bool live_rings_admit(const struct live_rings *rings, const struct luge_events_chunk *block)
{
	const uint32_t known = hash_map_get(&rings->by_stream, block->thread.stream);

	return known && block->sequence <= rings->ends[known - 1].sequence;
}

void live_rings_free(struct live_rings *rings)
{
	pool_free(rings->places);
	pool_free(rings->ends);
	hash_map_free(&rings->by_stream);
}
