#include "reader/index/writer.h"

#include <string.h>

static void put(struct writer *writer, const void *bytes, size_t size)
{
	static const struct luge_file_header blank;

	if (!writer->size) {
		scratch_write(writer->out, &blank, sizeof blank);
		writer->size = sizeof blank;
	}
	scratch_write(writer->out, bytes, size);
	writer->size += size;
}

void writer_chunk(struct writer *writer, struct luge_chunk *chunk, size_t fixed,
		  const void *payload, size_t size)
{
	static const char padding[LUGE_CHUNK_ALIGN];

	chunk->magic = LUGE_CHUNK_MAGIC;
	chunk->size = (uint32_t)(fixed + size);
	put(writer, chunk, fixed);
	put(writer, payload, size);
	put(writer, padding, -writer->size % LUGE_CHUNK_ALIGN);
}

void writer_module(struct writer *writer, struct luge_module_chunk module, const char *const *texts,
		   const uint64_t *addresses)
{
	const size_t rows_size = module.count * sizeof(struct luge_function_row);
	size_t size = rows_size;

	for (size_t at = 0; at <= module.count; at++)
		size += strlen(texts[at]) + 1;

	struct luge_function_row *rows = pool_allocate(writer->out->pool, size, 1);
	char *const strings = (char *)rows + rows_size;
	char *next = stpcpy(strings, texts[0]) + 1;

	for (size_t at = 0; at < module.count; at++) {
		rows[at].address = addresses ? addresses[at] : at;
		rows[at].name = (uint32_t)(next - strings);
		next = stpcpy(next, texts[at + 1]) + 1;
	}
	module.chunk.type = LUGE_CHUNK_MODULE;
	writer_chunk(writer, &module.chunk, sizeof module, rows, size);
	pool_free(rows);
}

void writer_record(struct writer *writer, uint32_t head, uint64_t ns, const void *payload,
		   size_t size)
{
	const uint32_t words = luge_record_words(head);

	if (ns >> 32 != writer->time_high || writer->word_count + words > WRITER_BLOCK_WORDS)
		writer_end_block(writer);
	if (!writer->word_count)
		writer->block.chunk.time = (struct luge_clock_pair){ ns, ns };
	writer->time_high = (uint32_t)(ns >> 32);

	uint32_t *record = writer->words + writer->word_count;

	memset(record, 0, words * sizeof *record);
	record[0] = head;
	/* A time of 0 would mark the record as cut short. */
	record[1] = (uint32_t)ns ? (uint32_t)ns : 1;
	if (size)
		memcpy(record + 2, payload, size);
	writer->word_count += words;
}

void writer_end_block(struct writer *writer)
{
	if (!writer->word_count)
		return;
	writer->block.chunk.type = LUGE_CHUNK_EVENTS;
	writer->block.sequence++;
	writer_chunk(writer, &writer->block.chunk, sizeof writer->block, writer->words,
		     writer->word_count * sizeof *writer->words);
	writer->word_count = 0;
}

void writer_finish(struct writer *writer, struct luge_file_header header)
{
	writer_end_block(writer);
	put(writer, NULL, 0);
	memcpy(header.magic, LUGE_MAGIC, sizeof header.magic);
	header.version = LUGE_FORMAT_APPENDED;
	header.header_size = sizeof header;
	header.clock_source = LUGE_CLOCK_MONOTONIC;
	header.end = writer->size;
	scratch_flush(writer->out);
	if (!fseek(writer->out->stream, 0, SEEK_SET))
		scratch_write(writer->out, &header, sizeof header);
	scratch_flush(writer->out);
}
