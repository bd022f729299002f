/* Writes a trace whose ticks are nanoseconds, to a scratch file. */
#ifndef LUGE_READER_INDEX_WRITER_H
#define LUGE_READER_INDEX_WRITER_H

#include "common/format.h"
#include "reader/base/scratch.h"

enum { WRITER_BLOCK_WORDS = 16 << 10 };

/* Start with `out` set. Before each block, set the fields of `block` that say whose it is. */
struct writer {
	struct scratch *out;
	uint64_t size;
	struct luge_events_chunk block;
	uint32_t time_high;
	size_t word_count;
	uint32_t words[WRITER_BLOCK_WORDS];
};

/* `chunk` begins `fixed` bytes, and has its type and process set. */
void writer_chunk(struct writer *writer, struct luge_chunk *chunk, size_t fixed,
		  const void *payload, size_t size);

/* `texts[0]` is the path, and `count` names follow it. `addresses` may be NULL. */
void writer_module(struct writer *writer, struct luge_module_chunk module, const char *const *texts,
		   const uint64_t *addresses);

/* Adds a record with as many words as its head says: the time, then `payload`, padded. */
void writer_record(struct writer *writer, uint32_t head, uint64_t ns, const void *payload,
		   size_t size);

/* Writes the block, if it has records, with the next number in `block.sequence`. */
void writer_end_block(struct writer *writer);

/* Writes the header, whose magic, sizes and clock it fills in. */
void writer_finish(struct writer *writer, struct luge_file_header header);

#endif
