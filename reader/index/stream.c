#include "reader/index/stream.h"

#include "common/format.h"
#include "reader/base/order.h"

#include <stdlib.h>

/* 0 for two copies of one block. */
static int compare_places(const struct block *a, const struct block *b)
{
	return a->sequence != b->sequence ? order_of(a->sequence, b->sequence)
					  : order_of(a->first_node, b->first_node);
}

/* Of two copies of a block, a torn one comes last. The live one comes first, or else the longer. */
static int compare_blocks(const void *left, const void *right)
{
	const struct block *a = left;
	const struct block *b = right;

	if (compare_places(a, b))
		return compare_places(a, b);
	if (a->is_torn != b->is_torn)
		return order_of(a->is_torn, b->is_torn);
	return a->is_live != b->is_live ? order_of(b->is_live, a->is_live)
					: order_of(b->size, a->size);
}

size_t file_damaged_blocks(const struct trace *trace, const struct trace_file *file)
{
	size_t count = 0;

	for (size_t thread = 0; file->flags & LUGE_FILE_PACKED && thread < trace->thread_count;
	     thread++) {
		const struct stream *stream = trace->threads[thread].stream;

		for (size_t at = 0; thread_file(trace, thread) == file && at < stream->block_count;
		     at++)
			count += stream->blocks[at].is_damaged;
	}
	return count;
}

void stream_sort_blocks(struct stream *stream)
{
	size_t sorted = 1;

	/* Only a ring's are out of order. */
	while (sorted < stream->block_count &&
	       compare_blocks(&stream->blocks[sorted - 1], &stream->blocks[sorted]) < 0)
		sorted++;
	if (sorted < stream->block_count)
		qsort(stream->blocks, stream->block_count, sizeof *stream->blocks, compare_blocks);
}

void stream_order_blocks(struct stream *stream)
{
	size_t kept = 0;

	stream_sort_blocks(stream);
	for (size_t at = 0; at < stream->block_count; at++) {
		if (kept && !compare_places(&stream->blocks[at], &stream->blocks[kept - 1]))
			continue;
		stream->bytes += stream->blocks[at].size;
		stream->outlined_bytes +=
			stream->blocks[at].outline_words ? stream->blocks[at].size : 0;
		stream->blocks[kept++] = stream->blocks[at];
	}
	stream->block_count = kept;
}
