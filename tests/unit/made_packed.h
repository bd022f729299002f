/* Turns the trace that a test has written into one with packed blocks. */
#ifndef LUGE_TESTS_UNIT_MADE_PACKED_H
#define LUGE_TESTS_UNIT_MADE_PACKED_H

#include "common/pack/pack.h"
#include "tests/unit/made_trace.h"

#include <unistd.h>

enum { MOST_PACKED_BLOCKS = 4096 };

static struct {
	size_t count;
	struct {
		uint64_t offset;
		struct luge_packed_chunk head;
	} blocks[MOST_PACKED_BLOCKS];
} made_packed;

static inline void made_copy_chunk(struct luge_chunk *chunk)
{
	static struct luge_packer packer;
	const struct luge_events_chunk *block = (const void *)chunk;

	if (chunk->type == LUGE_CHUNK_EVENTS &&
	    luge_pack(&packer, block, (const uint32_t *)(block + 1),
		      (chunk->size - sizeof *block) / sizeof(uint32_t))) {
		ck_assert_uint_lt(made_packed.count, MOST_PACKED_BLOCKS);
		made_packed.blocks[made_packed.count].offset = made.size;
		made_packed.blocks[made_packed.count++].head = packer.head;
		chunk = &packer.head.block.chunk;
	}
	writer_chunk(&made, chunk, chunk->size, NULL, 0);
}

/* The file before stays open to its readers. */
static inline void made_pack(void)
{
	const size_t size = made.size;
	char *bytes = pool_allocate(made_pool(), size, 1);
	struct luge_file_header *header = (void *)bytes;

	ck_assert_int_eq(pread(fileno(made.out->stream), bytes, size, 0), (ssize_t)size);
	made_start_empty();
	made_packed.count = 0;
	for (size_t at = sizeof *header; at < size;) {
		struct luge_chunk *chunk = (void *)(bytes + at);

		at += chunk->size + -chunk->size % LUGE_CHUNK_ALIGN;
		made_copy_chunk(chunk);
	}
	header->flags |= LUGE_FILE_PACKED;
	writer_finish(&made, *header);
	ck_assert_uint_gt(made_packed.count, 0);
}

#endif
