/* Writes a trace of one thread for a test, and opens it. Function N is called "fN". */
#ifndef LUGE_TESTS_UNIT_MADE_TRACE_H
#define LUGE_TESTS_UNIT_MADE_TRACE_H

#include "cli/core/scratch.h"
#include "cli/trace/trace.h"
#include "cli/trace/writer.h"

#include <check.h>
#include <stdlib.h>

enum { FUNCTIONS = 9, ID_BITS = 8 };

static struct writer made;

static inline void made_start(void)
{
	static const char *const texts[] = { "/made", "f1", "f2", "f3", "f4",
					     "f5",    "f6", "f7", "f8", "f9" };

	if (made.out)
		fclose(made.out);
	made = (struct writer){ .out = scratch_open(),
				.block = { .chunk.process = 1,
					   .thread = { .stream = 1, .pid = 1, .tid = 1 },
					   .id_bits = ID_BITS } };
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

/* NULL if it cannot be read. */
static inline struct trace *made_open(struct selection selection)
{
	static char path[32];
	char *error;

	snprintf(path, sizeof path, "/dev/fd/%d", fileno(made.out));
	words_add(&selection.files, path);

	struct trace *trace = trace_try_open(&selection, &error);

	free(error);
	return trace;
}

static inline uint32_t made_id(const struct trace *trace, uint32_t function)
{
	return trace->functions[function].number;
}

#endif
