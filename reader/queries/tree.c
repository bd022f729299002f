#include "reader/queries/tree.h"

#include "reader/base/order.h"
#include "reader/calls/profile.h"

#include <stdlib.h>

static void add_root(struct tree_builder *builder)
{
	struct tree *tree = &builder->tree;

	if (!tree->count) {
		tree->nodes = pool_reserve(builder->pool, NULL, &builder->node_capacity, 1,
					   sizeof *tree->nodes);
		tree->count = 1;
	}
}

static uint64_t key_of(uint32_t parent, uint32_t function)
{
	return (uint64_t)parent << 32 | function;
}

static uint32_t find_or_add(struct tree_builder *builder, uint32_t parent, uint32_t function)
{
	struct tree *tree = &builder->tree;
	const uint32_t known = hash_map_get(&builder->children, key_of(parent, function));

	if (known)
		return known;
	tree->nodes = pool_reserve(builder->pool, tree->nodes, &builder->node_capacity,
				   tree->count + 1, sizeof *tree->nodes);
	tree->nodes[tree->count] = (struct tree_node){ .function = function,
						       .parent = parent,
						       .depth = tree->nodes[parent].depth + 1 };
	tree->is_folded |= function == FUNCTION_OTHER_PATHS;
	hash_map_set(builder->pool, &builder->children, key_of(parent, function),
		     (uint32_t)tree->count);
	return (uint32_t)tree->count++;
}

static uint32_t child_of(struct tree_builder *builder, uint32_t parent, uint32_t function)
{
	struct tree *tree = &builder->tree;
	const uint32_t known = hash_map_get(&builder->children, key_of(parent, function));

	if (known)
		return known;
	add_root(builder);
	if (tree->count >= TREE_MAX_NODES)
		return find_or_add(builder, find_or_add(builder, 0, FUNCTION_OTHER_PATHS),
				   function);
	if (tree->nodes[parent].depth >= TREE_MAX_DEPTH) {
		tree->is_folded = true;
		parent = tree->nodes[parent].parent;
	}
	return find_or_add(builder, parent, function);
}

uint32_t tree_child(struct tree_builder *builder, uint32_t parent, uint32_t function)
{
	return child_of(builder, parent, function);
}

void tree_enter(void *builder, const struct trace_call *call, size_t depth)
{
	struct tree_builder *own = builder;

	if (depth + 2 > own->path_capacity)
		own->path = pool_reserve(own->pool, own->path, &own->path_capacity, depth + 2,
					 sizeof *own->path);
	own->path[depth + 1] = child_of(own, own->path[depth], call->function);
}

void tree_leave(void *builder, const struct trace_call *call, size_t depth)
{
	const struct tree_builder *own = builder;
	struct tree_node *node = &own->tree.nodes[own->path[depth + 1]];

	node->coarseness |= call->flags & CALL_COARSE;
	node->calls += call_is_counted(call);
	node->self_ns += call->self_ns;
}

void tree_point(void *builder, const struct trace_point *point, size_t depth)
{
	const struct tree_builder *own = builder;

	if (depth)
		waits_add(&own->tree.nodes[own->path[depth]].waits, waits_of(point));
}

void tree_insert_caller(struct tree_builder *builder, size_t depth, uint32_t caller)
{
	struct tree *tree = &builder->tree;
	const struct tree_node node = tree->nodes[builder->path[depth]];

	if (builder->path[depth] == tree->count - 1 && !node.calls && !node.self_ns) {
		hash_map_set(builder->pool, &builder->children, key_of(node.parent, node.function),
			     0);
		tree->count--;
	}
	builder->path[depth] =
		child_of(builder, child_of(builder, node.parent, caller), node.function);
}

struct ranked {
	uint64_t total_ns;
	uint32_t function; /* which, unlike the node, is the same however the work was shared out */
	uint32_t node;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	return a->total_ns != b->total_ns ? order_of(a->total_ns, b->total_ns)
					  : order_of(b->function, a->function);
}

struct tree tree_finish(struct tree_builder *builder)
{
	add_root(builder);
	pool_free(builder->path);
	hash_map_free(&builder->children);

	struct tree tree = builder->tree;
	struct tree_node *nodes = tree.nodes;
	struct ranked *ranks = pool_allocate(builder->pool, tree.count, sizeof *ranks);

	for (size_t at = tree.count - 1; at; at--) {
		nodes[at].waits = waits_within(nodes[at].waits, nodes[at].self_ns);
		waits_add(&nodes->waits, nodes[at].waits);
		nodes[at].total_ns += nodes[at].self_ns;
		nodes[nodes[at].parent].total_ns += nodes[at].total_ns;
		if (nodes[at].coarseness & CALL_COARSE) {
			nodes[nodes[at].parent].coarseness |= CALL_COARSE_CALLEE;
			tree.has_coarse = true;
		}
		ranks[at - 1] =
			(struct ranked){ nodes[at].total_ns, nodes[at].function, (uint32_t)at };
	}
	qsort(ranks, tree.count - 1, sizeof *ranks, compare_ranked);
	for (size_t at = 0; at < tree.count - 1; at++) {
		struct tree_node *node = &nodes[ranks[at].node];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = ranks[at].node;
	}
	pool_free(ranks);
	return tree;
}

static void add_profile(struct tree_builder *builder, struct walker *walker, size_t thread)
{
	const struct tree *tree = &builder->tree;
	const struct profile profile = profile_load(walker, thread);
	uint32_t *node_of = pool_allocate(builder->pool, profile.count, sizeof *node_of);

	for (size_t at = 1; at < profile.count; at++) {
		const struct profile_path *path = &profile.paths[at];

		node_of[at] = child_of(builder, node_of[path->parent], path->function);
		tree->nodes[node_of[at]].coarseness |= path->is_coarse ? CALL_COARSE : 0;
		tree->nodes[node_of[at]].calls += path->calls;
		tree->nodes[node_of[at]].self_ns += path->self_ns;
		waits_add(&tree->nodes[node_of[at]].waits, path->waits);
	}
	pool_free(node_of);
	pool_free(profile.paths);
}

static struct tree_builder *new_builder(struct walker *walker)
{
	struct tree_builder *builder = pool_allocate(&walker->pool, 1, sizeof *builder);

	builder->pool = &walker->pool;
	return builder;
}

static void *add_parts(struct walker *walker, struct worker *worker, bool *must_retry)
{
	struct tree_builder *builder = new_builder(walker);
	const struct trace_visitor visitor = {
		.context = builder, .enter = tree_enter, .leave = tree_leave, .point = tree_point
	};

	for (struct thread_part part; worker_next(worker, &part);) {
		if (walker->trace->threads[part.thread].stream->is_profile)
			add_profile(builder, walker, part.thread);
		else
			walk_speculatively(walker, part, &visitor, must_retry);
	}
	return builder;
}

static void add_tree(struct tree_builder *builder, const struct tree *more)
{
	uint32_t *node_of = pool_allocate(builder->pool, more->count, sizeof *node_of);

	for (size_t at = 1; at < more->count; at++) {
		const struct tree_node *other = &more->nodes[at];

		node_of[at] = child_of(builder, node_of[other->parent], other->function);

		struct tree_node *node = &builder->tree.nodes[node_of[at]];

		node->coarseness |= other->coarseness;
		node->calls += other->calls;
		node->self_ns += other->self_ns;
		waits_add(&node->waits, other->waits);
	}
	builder->tree.is_folded |= more->is_folded;
	pool_free(node_of);
}

static void *tree_task(struct walker *walker, const void *arguments)
{
	struct worker_results *results = workers_run(walker, *(const size_t *)arguments, add_parts);
	struct tree_builder *builder = results->count > 1 ? new_builder(walker) : results->items[0];
	struct tree *tree = pool_allocate(&walker->pool, 1, sizeof *tree);

	for (size_t at = 0; results->count > 1 && at < results->count; at++)
		add_tree(builder, &((const struct tree_builder *)results->items[at])->tree);
	pool_free(results);
	*tree = tree_finish(builder);
	pool_free(builder);
	return tree;
}

struct tree *tree_build(struct walker *walker, size_t thread, struct read_error *error)
{
	return walker_run(walker, tree_task, &thread, error);
}

void tree_free(struct tree *tree)
{
	pool_free_group(tree);
}

uint32_t tree_next(const struct tree *tree, uint32_t node)
{
	if (tree->nodes[node].first_child)
		return tree->nodes[node].first_child;
	while (node && !tree->nodes[node].next_sibling)
		node = tree->nodes[node].parent;
	return tree->nodes[node].next_sibling;
}
