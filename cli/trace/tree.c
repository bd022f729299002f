#include "cli/trace/tree.h"

#include "cli/core/memory.h"
#include "cli/trace/private.h"
#include "cli/trace/profile.h"

#include <stdlib.h>

static void add_root(struct tree *tree)
{
	if (!tree->count) {
		tree->nodes = reserve(NULL, &tree->capacity, 1, sizeof *tree->nodes);
		tree->count = 1;
	}
}

static uint64_t key_of(uint32_t parent, uint32_t function)
{
	return (uint64_t)parent << 32 | function;
}

static uint32_t find_or_add(struct tree *tree, uint32_t parent, uint32_t function)
{
	const uint32_t known = index_get(&tree->children, key_of(parent, function));

	if (known)
		return known;
	tree->nodes = reserve(tree->nodes, &tree->capacity, tree->count + 1, sizeof *tree->nodes);
	tree->nodes[tree->count] = (struct tree_node){ .function = function,
						       .parent = parent,
						       .depth = tree->nodes[parent].depth + 1 };
	tree->is_folded |= function == FUNCTION_OTHER_PATHS;
	index_set(&tree->children, key_of(parent, function), (uint32_t)tree->count);
	return (uint32_t)tree->count++;
}

static uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t function)
{
	const uint32_t known = index_get(&tree->children, key_of(parent, function));

	if (known)
		return known;
	add_root(tree);
	if (tree->count >= TREE_MAX_NODES)
		return find_or_add(tree, find_or_add(tree, 0, FUNCTION_OTHER_PATHS), function);
	if (tree->nodes[parent].depth >= TREE_MAX_DEPTH) {
		tree->is_folded = true;
		parent = tree->nodes[parent].parent;
	}
	return find_or_add(tree, parent, function);
}

void tree_enter(void *builder, const struct trace_call *call, size_t depth)
{
	struct tree_builder *own = builder;

	if (depth + 2 > own->path_capacity)
		own->path = reserve(own->path, &own->path_capacity, depth + 2, sizeof *own->path);
	own->path[depth + 1] = child_of(&own->tree, own->path[depth], call->function);
}

void tree_leave(void *builder, const struct trace_call *call, size_t depth)
{
	const struct tree_builder *own = builder;
	struct tree_node *node = &own->tree.nodes[own->path[depth + 1]];

	node->calls += call_is_counted(call);
	node->self_ns += call->self_ns;
}

struct ranked {
	uint64_t total_ns;
	uint32_t node;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	return a->total_ns != b->total_ns ? order_of(a->total_ns, b->total_ns)
					  : order_of(b->node, a->node);
}

struct tree tree_finish(struct tree_builder *builder)
{
	struct tree tree = builder->tree;

	free(builder->path);
	*builder = (struct tree_builder){ 0 };
	add_root(&tree);
	index_free(&tree.children);

	struct tree_node *nodes = tree.nodes;
	struct ranked *ranks = allocate(tree.count, sizeof *ranks);

	for (size_t at = tree.count - 1; at; at--) {
		nodes[at].total_ns += nodes[at].self_ns;
		nodes[nodes[at].parent].total_ns += nodes[at].total_ns;
		ranks[at - 1] = (struct ranked){ nodes[at].total_ns, (uint32_t)at };
	}
	qsort(ranks, tree.count - 1, sizeof *ranks, compare_ranked);
	for (size_t at = 0; at < tree.count - 1; at++) {
		struct tree_node *node = &nodes[ranks[at].node];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = ranks[at].node;
	}
	free(ranks);
	return tree;
}

static void add_profile(struct tree *tree, struct trace *trace, size_t thread)
{
	const struct profile profile = profile_load(trace, thread);
	uint32_t *node_of = allocate(profile.count, sizeof *node_of);

	for (size_t at = 1; at < profile.count; at++) {
		const struct profile_path *path = &profile.paths[at];

		node_of[at] = child_of(tree, node_of[path->parent], path->function);
		tree->nodes[node_of[at]].calls += path->calls;
		tree->nodes[node_of[at]].self_ns += path->self_ns;
	}
	free(node_of);
	free(profile.paths);
}

static struct tree add_threads(struct trace *trace, size_t first, size_t end, bool *is_wrong)
{
	struct tree_builder builder = { 0 };
	const struct trace_visitor visitor = { .context = &builder,
					       .enter = tree_enter,
					       .leave = tree_leave };

	for (size_t thread = first; thread < end; thread++) {
		if (trace->threads[thread].data->is_profile)
			add_profile(&builder.tree, trace, thread);
		else
			trace_walk_hastily(trace, thread, &visitor, is_wrong);
	}
	return tree_finish(&builder);
}

struct tree tree_build(struct trace *trace, size_t thread)
{
	const size_t first = thread == ALL_THREADS ? 0 : thread;
	const size_t end = thread == ALL_THREADS ? trace->thread_count : thread + 1;
	bool is_wrong = false;
	struct tree tree = add_threads(trace, first, end, &is_wrong);

	if (is_wrong) {
		tree_free(&tree);
		tree = add_threads(trace, first, end, &is_wrong);
	}
	return tree;
}

void tree_free(struct tree *tree)
{
	free(tree->nodes);
	free(tree->heap);
	*tree = (struct tree){ 0 };
}

uint32_t tree_next(const struct tree *tree, uint32_t node)
{
	if (tree->nodes[node].first_child)
		return tree->nodes[node].first_child;
	while (node && !tree->nodes[node].next_sibling)
		node = tree->nodes[node].parent;
	return tree->nodes[node].next_sibling;
}
