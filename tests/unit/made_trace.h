/* Writes a trace for a test, and opens it. Function N is called "fN". */
#ifndef LUGE_TESTS_UNIT_MADE_TRACE_H
#define LUGE_TESTS_UNIT_MADE_TRACE_H

#include "common/segments.h"
#include "common/writer_probe.h"
#include "reader/calls/walk.h"
#include "reader/index/open.h"
#include "reader/index/writer.h"
#include "reader/queries/stats.h"

#include <check.h>
#include <fcntl.h>
#include <stdlib.h>

enum { FUNCTIONS = 9, ID_BITS = 8 };

static struct writer made;

__attribute__((noreturn)) static inline void made_fail(const struct read_error *error)
{
	ck_abort_msg("%s", error->text);
	abort();
}

/* Holds the files that the test writes. */
static inline struct pool *made_pool(void)
{
	static struct trap trap = { .handler = made_fail };
	static struct pool pool;

	if (!pool.trap)
		pool_init(&pool, &trap);
	return &pool;
}

/* A new file with no module yet. Records go to thread 1 of process 1. */
static inline void made_start_empty(void)
{
	made = (struct writer){ .out = scratch_open(made_pool()),
				.block = { .chunk.process = 1,
					   .thread = { .stream = 1, .pid = 1, .tid = 1 },
					   .id_bits = ID_BITS } };
}

static inline void made_start(void)
{
	static const char *const texts[] = { "/made", "f1", "f2", "f3", "f4",
					     "f5",    "f6", "f7", "f8", "f9" };

	pool_clear(made_pool());
	made_start_empty();
	writer_module(
		&made,
		(struct luge_module_chunk){ .chunk.process = 1, .first_id = 1, .count = FUNCTIONS },
		texts, NULL);
}

static inline void made_entry(uint64_t ns, uint32_t id, uint32_t position)
{
	writer_record(&made, id << 2 | LUGE_KIND_ENTRY, ns, &position, sizeof position);
}

static inline void made_exit(uint64_t ns, uint32_t id, uint32_t position)
{
	writer_record(&made, luge_exit_check(position, ID_BITS) | id << 2 | LUGE_KIND_EXIT, ns,
		      NULL, 0);
}

static inline void made_pause(uint64_t end_ns, uint64_t ns)
{
	writer_record(&made, luge_other_head(LUGE_RECORD_PAUSE, 4), end_ns, &ns, sizeof ns);
}

static inline void made_finish(void)
{
	writer_finish(&made, (struct luge_file_header){ 0 });
}

static inline void made_leaf(uint64_t ns, uint32_t id, uint32_t position)
{
	made_entry(ns, id, position);
	made_exit(ns + 1, id, position);
}

static inline void made_switch(uint64_t ns, uint32_t id, enum luge_switch_state state)
{
	struct luge_switch_chunk change = {
		.chunk = { .type = LUGE_CHUNK_SWITCH, .process = 1, .time = { ns, ns } },
		.state = state,
		.count = 1,
	};

	writer_chunk(&made, &change.chunk, sizeof change, &id, sizeof id);
}

static inline void made_table(enum luge_table_kind kind, const struct luge_slow_call *rows,
			      size_t count)
{
	struct luge_table_chunk table = { .chunk.type = LUGE_CHUNK_TABLE,
					  .kind = kind,
					  .row_size = sizeof *rows };

	writer_end_block(&made);
	writer_chunk(&made, &table.chunk, sizeof table, rows, count * sizeof *rows);
}

struct made_path {
	char text[32];
};

static inline struct made_path made_path(const struct scratch *file)
{
	struct made_path path;

	snprintf(path.text, sizeof path.text, "/dev/fd/%d", fileno(file->stream));
	return path;
}

/* Has the file count as being written for the rest of the test, as a writer on Linux does. */
static inline void made_lock(struct made_path path)
{
	const int descriptor = open(path.text, O_RDONLY);

	ck_assert_int_ge(descriptor, 0);
	luge_trace_lock(descriptor);
}

/* Opens the file that was written last. made_close() ends both the walker and its trace. */
static inline struct walker *made_open(struct selection selection)
{
	const struct made_path path = made_path(made.out);
	const struct trace_files files = { .paths = (const char *[]){ path.text }, .count = 1 };
	struct read_error error;
	struct trace *trace = trace_open(&files, &error);
	struct walker *walker =
		trace ? walker_create(trace, &selection, (struct progress){ 0 }, &error) : NULL;

	if (!walker)
		made_fail(&error);
	return walker;
}

static inline void made_close(struct walker *walker)
{
	struct trace *trace = (struct trace *)walker->trace;

	walker_destroy(walker);
	trace_close(trace);
}

static inline void made_walk(struct walker *walker, const struct trace_visitor *visitor)
{
	struct read_error error;

	if (!trace_walk(walker, 0, visitor, NULL, &error))
		made_fail(&error);
}

static inline struct stats *made_stats(struct walker *walker)
{
	struct read_error error;
	struct stats *stats = stats_build(walker, &error);

	if (!stats)
		made_fail(&error);
	return stats;
}

static inline uint32_t made_id(const struct walker *walker, uint32_t function)
{
	return walker->trace->functions[function].number;
}

#endif
