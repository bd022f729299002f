#include "reader/index/fragments.h"

#include "reader/base/files.h"
#include "reader/base/order.h"

#include <stdlib.h>

struct fragment {
	uint64_t file_offset; /* of its bytes */
	int descriptor;
	uint32_t serial;
	uint32_t whole_size;
	uint32_t offset;
	uint32_t size;
};

bool fragments_add(struct pool *pool, struct fragments *fragments,
		   const struct luge_fragment_chunk *chunk, int descriptor, uint64_t offset)
{
	if (chunk->chunk.size < sizeof *chunk || chunk->offset >= chunk->whole_size)
		return false;
	fragments->parts = pool_reserve(pool, fragments->parts, &fragments->capacity,
					fragments->count + 1, sizeof *fragments->parts);
	fragments->parts[fragments->count++] = (struct fragment){
		.file_offset = offset + sizeof *chunk,
		.descriptor = descriptor,
		.serial = chunk->serial,
		.whole_size = chunk->whole_size,
		.offset = chunk->offset,
		.size = (uint32_t)least(chunk->chunk.size - sizeof *chunk,
					chunk->whole_size - chunk->offset),
	};
	return true;
}

static int compare_parts(const void *left, const void *right)
{
	const struct fragment *a = left;
	const struct fragment *b = right;

	return a->serial != b->serial ? order_of(a->serial, b->serial)
				      : order_of(a->offset, b->offset);
}

/* Parts may overlap, since one can stand twice. So a whole is never larger than its file. */
static bool is_complete(const struct fragment *parts, size_t count)
{
	uint64_t covered = 0;

	for (size_t at = 0; at < count; at++) {
		if (parts[at].offset > covered || parts[at].whole_size != parts->whole_size)
			return false;
		covered = greatest(covered, parts[at].offset + parts[at].size);
	}
	return covered == parts->whole_size;
}

void fragments_join(struct pool *pool, struct fragments *fragments, whole_chunk_reader *take,
		    void *context)
{
	const struct fragment *parts = fragments->parts;

	if (fragments->count)
		qsort(fragments->parts, fragments->count, sizeof *parts, compare_parts);
	for (size_t first = 0, end = 0; first < fragments->count; first = end) {
		while (end < fragments->count && parts[end].serial == parts[first].serial)
			end++;
		if (!is_complete(parts + first, end - first))
			continue;

		char *whole = pool_allocate(pool, (size_t)parts[first].whole_size + 1, 1);

		for (size_t at = first; at < end; at++)
			read_at(parts[at].descriptor, parts[at].file_offset,
				whole + parts[at].offset, parts[at].size);
		take(context, whole, parts[first].whole_size);
		pool_free(whole);
	}
	pool_free(fragments->parts);
	*fragments = (struct fragments){ 0 };
}
