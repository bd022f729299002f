#include "reader/index/block_end.h"

#include "common/format.h"
#include "reader/base/files.h"
#include "reader/base/order.h"

/* Signal handlers that interrupt each other's events leave shorter ones. */
enum { SHORTEST_HOLE = 16 };

static bool is_other(uint32_t head, enum luge_record_type type)
{
	return (head & 0xff) == luge_other_head(type, 0);
}

struct block_end block_end_find(struct pool *pool, const struct trace_file *file,
				const struct block *block, uint64_t latest_ticks)
{
	/* It was whole when it was packed. */
	if (block->packed_size)
		return (struct block_end){ .size = block->size };

	const size_t count = block->size / sizeof(uint32_t);
	uint32_t *words = pool_allocate(pool, count + 2, sizeof *words);
	uint64_t time_high = block->begun_ticks >> 32;
	struct block_end end = { 0 };

	read_at(block_descriptor(file, block), block->offset, words, block->size);
	for (size_t at = 0; at < count; at += luge_record_words(words[at])) {
		const uint32_t head = words[at];
		const uint32_t time = luge_record_words(head) > 1 ? words[at + 1] : 0;

		if (!head)
			continue;
		if (at - end.size / sizeof *words >= SHORTEST_HOLE) {
			end.how = ENDS_AT_HOLE;
			break;
		}
		if (time && is_other(head, LUGE_RECORD_EPOCH))
			time_high = words[at + 2];

		const uint64_t ticks = time ? time_high << 32 | time : 0;

		if (ticks > latest_ticks) {
			end.how = ENDS_AT_INTRUDER;
			break;
		}
		if ((head & 3) != LUGE_KIND_OTHER || is_other(head, LUGE_RECORD_UNWIND))
			end.event_ticks = greatest(end.event_ticks, ticks);
		if (is_other(head, LUGE_RECORD_THREAD_END))
			end.how = ENDS_WITH_THREAD;
		end.size = (uint32_t)(least(at + luge_record_words(head), count) * sizeof *words);
	}
	pool_free(words);
	return end;
}
