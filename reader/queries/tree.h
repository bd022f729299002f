/* Calls added up by call path, from events or from a `profile` trace, in bounded memory. */
#ifndef LUGE_READER_QUERIES_TREE_H
#define LUGE_READER_QUERIES_TREE_H

#include "reader/base/hash_map.h"
#include "reader/calls/workers.h"

enum {
	/* Deeper calls are listed side by side at this depth. */
	TREE_MAX_DEPTH = 1000,
	/* Further paths are counted by function under a FUNCTION_OTHER_PATHS child of the root. */
	TREE_MAX_NODES = 400000,
};

/* Allocations made in a function or on a path itself, not in its callees. */
struct heap_use {
	uint64_t count;
	uint64_t bytes;
	uint64_t at_peak_bytes; /* held when the heap of their process was at its largest */
	uint64_t live_count;    /* never freed */
	uint64_t live_bytes;
};

struct tree_node {
	uint32_t function; /* means nothing in the root */
	uint32_t parent;
	uint32_t first_child;  /* 0 if it has none; children are linked by falling total_ns */
	uint32_t next_sibling; /* 0 after the last */
	uint32_t depth;        /* 0 in the root */
	uint32_t coarseness; /* CALL_COARSE and CALL_COARSE_CALLEE, if any of its calls had them */
	uint64_t calls;
	uint64_t self_ns;
	struct waits waits; /* within self_ns; the root has those of the whole tree */
	uint64_t total_ns;  /* self_ns and the children's totals, exactly */
};

/* Node 0 is the root, and a parent stands before its children. */
struct tree {
	struct tree_node *nodes;
	size_t count;
	struct heap_use *heap; /* one for each node, or NULL; the root's is outside traced calls */
	bool has_coarse;
	bool is_folded; /* one of the limits above was reached */
};

/* The tree of one thread, or of ALL_THREADS that are selected. For allocations see heap.h.
 * Returns NULL, with `*error` set, on failure. */
struct tree *tree_build(struct walker *walker, size_t thread, struct read_error *error);

/* For the result of tree_build(), not for a tree within another result. Accepts NULL. */
void tree_free(struct tree *tree);

/* The node after `node` in depth-first order, or 0 at the end. Start from 0. */
uint32_t tree_next(const struct tree *tree, uint32_t node);

/* For other queries, builds a tree from any walk: give the next three to a visitor,
 * or call them from one, with depths that count from the root. Starts zeroed but for `pool`. */
struct tree_builder {
	struct pool *pool;
	struct tree tree;
	size_t node_capacity;
	struct hash_map children; /* nodes by parent and function */
	uint32_t *path;           /* the node of each open call, after the root */
	size_t path_capacity;
};

void tree_enter(void *builder, const struct trace_call *call, size_t depth);
void tree_leave(void *builder, const struct trace_call *call, size_t depth);

void tree_point(void *builder, const struct trace_point *point, size_t depth);

/* The node for a call of the function from `parent`, which is added if it is new. At the tree's
 * limits it has another parent. */
uint32_t tree_child(struct tree_builder *builder, uint32_t parent, uint32_t function);

/* Puts a node of `caller` above the innermost of `depth` open calls, which has just been entered.
 */
void tree_insert_caller(struct tree_builder *builder, size_t depth, uint32_t caller);

/* The node of the innermost of `depth` open calls. */
static inline uint32_t tree_current(const struct tree_builder *builder, size_t depth)
{
	return depth ? builder->path[depth] : 0;
}

/* Sums the totals and links the children. The nodes stay in the builder's pool. */
struct tree tree_finish(struct tree_builder *builder);

#endif
