/* The call paths of all selected threads, and the things that they can be weighed by. */
#ifndef LUGE_CLI_EXPORT_PATHS_H
#define LUGE_CLI_EXPORT_PATHS_H

#include "cli/export/labels.h"
#include "reader/queries/tree.h"

enum weight {
	WEIGHT_TIME,
	WEIGHT_CPU,
	WEIGHT_ALLOCATED_BYTES,
	WEIGHT_ALLOCATIONS,
	WEIGHT_PEAK_BYTES,
	WEIGHT_LIVE_BYTES,
	WEIGHT_LIVE_COUNT,
	WEIGHT_COUNT,
};

static inline bool weight_is_time(enum weight weight)
{
	return weight <= WEIGHT_CPU;
}

struct weight_kind {
	const char *title;
	const char *pprof_name;
	const char *unit; /* as pprof spells it */
};

extern const struct weight_kind weight_kinds[WEIGHT_COUNT];

/* A node's `function` is a label, and the root itself weighs nothing. */
struct paths {
	const struct trace *trace;
	struct tree tree;
	struct tree *source; /* the query result that `tree` points into; NULL if it is a copy */
};

/* Without `with_heap`, only the first two weights may be asked for. */
struct paths paths_build(struct input *input, bool with_heap);

void paths_free(struct paths *paths);

/* Leaves out the node's callees. */
uint64_t path_weight(const struct paths *paths, uint32_t node, enum weight weight);

/* Fills `labels` with the path to the node, outermost first, and returns its length. */
size_t path_labels(const struct paths *paths, uint32_t node, uint32_t labels[TREE_MAX_DEPTH]);

/* What a reader should know of the tree's limits, or NULL if none was reached. */
const char *paths_caveat(const struct paths *paths);

#endif
