#include "reader/queries/event_count.h"

#include "reader/base/order.h"
#include "reader/calls/profile.h"

/* Of a larger trace, unpacked blocks of about this many bytes in all are counted. */
enum { COUNTED_BYTES = 2 << 20 };

struct sampler {
	uint64_t stride;  /* one byte in so many is counted */
	uint64_t skipped; /* bytes since the last block that was */
	bool is_estimate;
};

struct sums {
	double events;
	double paused_ns;
};

static struct sums count_block(struct walker *walker, size_t thread, size_t index)
{
	struct cursor cursor =
		cursor_start(&walker->buffers, walker->trace, thread, index, NO_BLOCKS);
	struct sums sums = { 0 };

	cursor.last_block = cursor.block;
	for (const uint32_t *record; (record = cursor_record(&cursor)); cursor_pass(&cursor)) {
		if (*record & 3)
			sums.events++;
		else if (luge_record_type(*record) == LUGE_RECORD_PAUSE)
			sums.paused_ns +=
				(double)clock_duration(cursor.clock, record_u64(record + 2));
	}
	if (cursor.block->packed_size)
		sums.events = cursor.block->events;
	return sums;
}

/* Blocks that are passed over are taken to be like the last one counted. */
static struct sums count_blocks(struct walker *walker, size_t thread, struct sampler *sampler)
{
	const struct stream *stream = walker->trace->threads[thread].stream;
	double density = 2.0 / (4 * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS));
	struct sums last = { 0 };
	struct sums sums = { 0 };

	for (size_t at = 0; at < stream->block_count; at++) {
		const struct block *block = &stream->blocks[at];
		/* The last block may be nearly empty, so it is counted unless threads are many. */
		const bool is_last =
			at + 1 == stream->block_count && walker->trace->thread_count <= 64;

		sampler->skipped += block->outline_words ? 0 : block->size;
		if (block->outline_words) {
			last = count_block(walker, thread, at);
		} else if (is_last || sampler->skipped >= sampler->stride * block->size) {
			last = count_block(walker, thread, at);
			density = last.events / (double)greatest(block->size, 1);
			sampler->skipped = 0;
		} else {
			last.events = block->packed_size ? block->events : density * block->size;
			sampler->is_estimate |= !block->packed_size;
		}
		sums.events += last.events;
		sums.paused_ns += last.paused_ns;
	}
	return sums;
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

/* A damaged file can give a figure that no integer holds. */
static uint64_t bounded(double figure)
{
	return figure < (double)LATEST_NS ? (uint64_t)figure : LATEST_NS;
}

static void count_thread(struct walker *walker, size_t thread, struct sampler *sampler,
			 struct event_count *count)
{
	const struct stream *stream = walker->trace->threads[thread].stream;
	const struct sums kept =
		stream->is_profile
			? (struct sums){ .events = (double)count_profile(walker, thread) }
			: count_blocks(walker, thread, sampler);
	const double made_for_each = stream->is_profile ? 1
							: (double)stream_blocks_written(stream) /
								  (double)stream->block_count;
	const double event_ns = thread_file(walker->trace, thread)->event_cost_ps / 1e3;
	const uint64_t cost_ns = bounded(made_for_each * (kept.events * event_ns + kept.paused_ns));

	count->kept += bounded(kept.events);
	count->threads += kept.events >= 1;
	count->cost_ns += cost_ns;
	count->greatest_cost_ns = greatest(count->greatest_cost_ns, cost_ns);
}

static void *count_task(struct walker *walker, const void *arguments)
{
	const struct trace *trace = walker->trace;
	struct event_count *count = pool_allocate(&walker->pool, 1, sizeof *count);
	uint64_t bytes = 0;

	(void)arguments;
	for (size_t thread = 0; thread < trace->thread_count; thread++)
		bytes += trace->threads[thread].stream->bytes -
			 trace->threads[thread].stream->outlined_bytes;

	struct sampler sampler = { .stride = bytes / COUNTED_BYTES + 1 };

	for (size_t thread = 0; thread < trace->thread_count; thread++)
		count_thread(walker, thread, &sampler, count);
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
