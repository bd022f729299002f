/* What the tests of the runtime's lower layers share. check runs each test in a process of its own.
 */
#ifndef LUGE_TESTS_UNIT_RUNTIME_FIXTURE_H
#define LUGE_TESTS_UNIT_RUNTIME_FIXTURE_H

#include "common/new_trace.h"
#include "runtime/base/clock.h"
#include "runtime/base/guard.h"
#include "runtime/store/journal.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What process/lifecycle.c does for these layers. */
static inline void prepare_runtime(void)
{
	intptr_t local_offset = 0;

	ck_assert_int_eq(luge_os_init(&local_offset), 0);
	luge_cpu_init();
	luge_clock_choose();
	luge_new_generation();
}

/* For the rest of the calling thread. */
static inline void enter_guard(void)
{
	struct luge_guard guard;

	luge_guard_enter(&guard);
}

/* The file stays until remove_trace(). */
static inline void open_trace(struct luge_file *file, uint64_t max_size)
{
	char folder[] = "/tmp/luge-test.XXXXXX";
	char problem[LUGE_PROBLEM_SIZE];
	char path[sizeof folder + sizeof "/trace"];
	struct luge_new_trace trace;

	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(path, sizeof path, "%s/trace", folder);
	ck_assert_int_eq(luge_new_trace(&trace, path, getpid(), problem), 0);
	memcpy(file->path, trace.path, sizeof file->path);
	ck_assert_int_eq(luge_file_open(file, trace.fd), 0);
	file->header->max_size = max_size;
}

static inline void remove_trace(struct luge_file *file)
{
	unlink(file->path);
	*strrchr(file->path, '/') = '\0';
	rmdir(file->path);
}

/* Makes the calling process a member of the file's flight recorder, with no names to inherit. */
static inline void join_recorder(struct luge_journal *journal, struct luge_file *file,
				 uint64_t ring_size)
{
	file->process = luge_file_new_serial(file);

	struct luge_process_chunk head = {
		.chunk = luge_file_chunk(file, LUGE_CHUNK_PROCESS, sizeof head),
		.pid = (uint32_t)getpid(),
	};

	if (!journal->directory->shared)
		ck_assert_int_eq(luge_directory_open(journal->directory, file, ring_size, true), 0);
	journal->directory->self = (struct luge_owner){ 0 };
	*journal = (struct luge_journal){ .directory = journal->directory };
	ck_assert_int_eq(luge_journal_begin(journal, (struct luge_owner){ 0 },
					    (struct iovec){ &head, sizeof head },
					    (struct iovec){ 0 }),
			 LUGE_LOSS_NONE);
}

typedef void chunk_visitor(const struct luge_chunk *chunk, void *context);

/* NOLINTNEXTLINE(misc-no-recursion): a segment holds no segment */
static inline void each_chunk_in(const uint8_t *bytes, size_t size, chunk_visitor *visit,
				 void *context)
{
	for (size_t at = 0; at + sizeof(struct luge_chunk) <= size;) {
		const struct luge_chunk *chunk = (const void *)(bytes + at);
		const struct luge_segment_chunk *segment = (const void *)chunk;

		if (chunk->magic) {
			const bool is_segment = chunk->type == LUGE_CHUNK_SEGMENT;

			ck_assert_uint_eq(chunk->magic, LUGE_CHUNK_MAGIC);
			ck_assert_uint_le(is_segment ? segment->used : chunk->size, size - at);
			if (!is_segment)
				visit(chunk, context);
			else if (segment->generation)
				each_chunk_in((const uint8_t *)(segment + 1),
					      segment->used - sizeof *segment, visit, context);
			at += chunk->size - 1;
		}
		at = (at / LUGE_CHUNK_ALIGN + 1) * LUGE_CHUNK_ALIGN;
	}
}

/* Reads the file afresh, as docs/format.md says, and calls `visit` with each whole chunk. */
static inline void each_chunk(const struct luge_file *file, chunk_visitor *visit, void *context)
{
	FILE *stream = fopen(file->path, "rb");
	struct stat status;

	ck_assert_ptr_nonnull(stream);
	ck_assert_int_eq(stat(file->path, &status), 0);

	const size_t size = (size_t)status.st_size;
	uint8_t *bytes = malloc(size);

	ck_assert_uint_eq(fread(bytes, 1, size, stream), size);
	fclose(stream);
	each_chunk_in(bytes + sizeof(struct luge_file_start), size - sizeof(struct luge_file_start),
		      visit, context);
	free(bytes);
}

/* Below `limit`, and the same for the same seed on every system. */
static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % limit;
}

#endif
