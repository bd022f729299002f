/* A source is all the processes of one run that have the same host, program and build. Its id
 * follows from the file alone, so every push of a run agrees on it. */
#ifndef LUGE_CLI_PUSH_SOURCES_H
#define LUGE_CLI_PUSH_SOURCES_H

#include "cli/core/buffer.h"
#include "cli/store/label_set.h"
#include "reader/index/trace.h"

struct source {
	uint64_t id;
	char *own[OWN_LABELS];         /* the user's, or else as recorded */
	const struct label_set *given; /* by name */
	const char *process_name;
	size_t *threads;
	size_t thread_count;
	size_t thread_capacity;
};

struct sources {
	struct source *items;
	size_t count;
	size_t *of_process; /* an index into `items` */
};

/* Made of the run's start on both clocks, which a snapshot shares with its recorder. */
uint64_t run_id_of(const struct trace *trace);

/* For a trace of one file. They borrow from both arguments. */
struct sources sources_list(const struct trace *trace, const struct label_set *given);

/* There must be a source. */
const struct source *source_of_call(const struct sources *sources, const struct trace *trace,
				    const struct listed_call *call);

/* Appends the columns host, program, build and labels. */
void source_put_labels(struct buffer *row, const struct source *source);

/* In hexadecimal, and empty if it has none. The caller frees it. */
char *module_build_text(const struct trace_module *module);

void sources_free(struct sources *sources);

#endif
