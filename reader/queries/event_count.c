#include "reader/queries/event_count.h"

#include "reader/base/order.h"
#include "reader/calls/profile.h"

/* Of a larger trace, blocks of about this many bytes in all are counted. */
enum { COUNTED_BYTES = 2 << 20 };

struct sampler {
	uint64_t stride;  /* one byte in so many is counted */
	uint64_t skipped; /* bytes since the last block that was */
	bool is_estimate;
};

static uint64_t count_block(struct walker *walker, size_t thread, size_t block)
{
	struct cursor cursor = cursor_start(&walker->buffers, walker->trace, thread, block);
	uint64_t events = 0;

	cursor.last_block = cursor.block;
	for (const uint32_t *record; (record = cursor_record(&cursor)); cursor_pass(&cursor))
		events += (*record & 3) != LUGE_KIND_OTHER;
	return events;
}

/* Blocks that are passed over are taken to be as dense as the last one counted. */
static uint64_t count_blocks(struct walker *walker, size_t thread, struct sampler *sampler)
{
	const struct stream *stream = walker->trace->threads[thread].stream;
	double density = 2.0 / (4 * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS));
	uint64_t events = 0;

	for (size_t at = 0; at < stream->block_count; at++) {
		const uint32_t size = stream->blocks[at].size;
		/* The last block may be nearly empty, so it is counted unless threads are many. */
		const bool is_last =
			at + 1 == stream->block_count && walker->trace->thread_count <= 64;

		sampler->skipped += size;
		if (is_last || sampler->skipped >= sampler->stride * size) {
			const uint64_t counted = count_block(walker, thread, at);

			density = (double)counted / (double)greatest(size, 1);
			events += counted;
			sampler->skipped = 0;
		} else {
			events += (uint64_t)(density * size);
			sampler->is_estimate = true;
		}
	}
	return events;
}

static uint64_t count_profile(struct walker *walker, size_t thread)
{
	const struct profile profile = profile_load(walker, thread);
	uint64_t events = 0;

	for (size_t at = 1; at < profile.count; at++)
		events += profile.paths[at].calls + profile.paths[at].exits;
	pool_free(profile.paths);
	return events;
}

static void *count_task(struct walker *walker, const void *arguments)
{
	struct event_count *count = pool_allocate(&walker->pool, 1, sizeof *count);
	struct sampler sampler = { .stride = walker->buffers.bytes_selected / COUNTED_BYTES + 1 };

	(void)arguments;
	for (size_t thread = 0; thread < walker->trace->thread_count; thread++) {
		const struct stream *stream = walker->trace->threads[thread].stream;
		const uint64_t kept = stream->is_profile ? count_profile(walker, thread)
							 : count_blocks(walker, thread, &sampler);
		const uint64_t made = stream->is_profile ? kept
							 : kept * stream_blocks_written(stream) /
								   stream->block_count;

		count->kept += kept;
		count->made += made;
		count->busiest = greatest(count->busiest, made);
		count->threads += kept != 0;
	}
	count->is_estimate = sampler.is_estimate;
	return count;
}

bool events_count(struct walker *walker, struct event_count *count, struct read_error *error)
{
	struct event_count *result = walker_run(walker, count_task, NULL, error);

	if (!result)
		return false;
	*count = *result;
	pool_free_group(result);
	return true;
}
