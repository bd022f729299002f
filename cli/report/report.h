/* The parts of `luge report`. Each prints to standard output. */
#ifndef LUGE_CLI_REPORT_REPORT_H
#define LUGE_CLI_REPORT_REPORT_H

#include "cli/report/table.h"
#include "reader/queries/heap.h"
#include "reader/queries/relatives.h"
#include "reader/queries/stats.h"

#include <string.h>

struct report {
	struct input *input;
	const struct trace *trace; /* the input's */
	struct stats *stats;
	const char *sort; /* a column, or NULL */
	size_t limit;     /* rows; SIZE_MAX for all */
	bool is_json;     /* then each part prints one member of the report's object */
};

static inline bool report_is_by_cpu(const struct report *report)
{
	return report->sort && !strcmp(report->sort, "cpu");
}

/* What was traced, before the rest; and the threads, after it. */
void report_heading(const struct report *report);
void report_threads(const struct report *report);

/* The columns that each table can be sorted by, NULL-ended. */
extern const char *const function_sorts[];
extern const char *const allocation_sorts[];

void report_functions(struct report *report);

/* By time, or by allocated bytes if the tree has a `heap`. */
void report_tree(const struct report *report, const struct tree *tree);

/* Who calls the functions that match, or whom they call. */
void report_relatives(const struct report *report, const char *glob, enum relation relation);

void report_allocations(const struct report *report, bool as_tree);

/* The figures of a heap_use as members of a JSON object, each after a comma. */
void json_print_heap_use(const struct heap_use *use);

#endif
