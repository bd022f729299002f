#include "reader/queries/slow_call.h"

#include "common/format.h"

/* Gives those from `first` on, which are new, their start. */
static void add_nodes(struct slow_builder *builder, size_t first, uint64_t start_ns)
{
	struct slow_call *slow = builder->slow;
	const size_t count = builder->tree.tree.count;

	slow->nodes = pool_reserve(builder->tree.pool, slow->nodes, &builder->node_capacity, count,
				   sizeof *slow->nodes);
	for (size_t node = first; node < count; node++)
		slow->nodes[node].first_start_ns = start_ns;
}

void slow_builder_enter(struct slow_builder *builder, const struct trace_call *call, size_t depth)
{
	const size_t known = builder->tree.tree.count;

	tree_enter(&builder->tree, call, depth);
	add_nodes(builder, known, call->start_ns);
}

void slow_builder_leave(struct slow_builder *builder, const struct trace_call *call, size_t depth)
{
	struct example_call *longest =
		&builder->slow->nodes[tree_current(&builder->tree, depth + 1)].longest;
	/* The slow call itself gathers those of all its slices. */
	struct call_values values =
		depth ? open_values_take(&builder->values, depth) : (struct call_values){ 0 };

	tree_leave(&builder->tree, call, depth);
	if (!values.count || (longest->values.count && call->duration_ns <= longest->duration_ns)) {
		call_values_free(&values);
		return;
	}
	call_values_free(&longest->values);
	*longest = (struct example_call){ call->start_ns, call->end_ns, call->duration_ns, values };
}

/* One of the C library's calls names its caller, which may have had no event. */
static void show_caller(struct slow_builder *builder, const struct trace_point *caller,
			size_t depth)
{
	const struct tree *tree = &builder->tree.tree;
	const uint32_t node = tree_current(&builder->tree, depth);
	const size_t known = tree->count - (node == tree->count - 1 && !tree->nodes[node].calls);

	if (depth < 2 || tree->nodes[tree->nodes[node].parent].function == caller->value)
		return;
	tree_insert_caller(&builder->tree, depth, (uint32_t)caller->value);
	add_nodes(builder, known, caller->ns);
}

void slow_builder_point(struct slow_builder *builder, const struct trace_point *point, size_t depth)
{
	struct slow_call *slow = builder->slow;
	struct pool *pool = builder->tree.pool;

	builder->values.pool = pool;
	open_values_add(&builder->values, point, depth);
	tree_point(&builder->tree, point, depth);
	if (point->kind == POINT_VALUE && point->value_kind == LUGE_VALUE_CALLER)
		show_caller(builder, point, depth);
	slow->late_ns += point->kind == POINT_LATE ? point->value : 0;
	slow->estimated_ns += point->is_estimate ? waits_of(point).preempted_ns : 0;
	slow->unplaced_ns += point->kind == POINT_UNPLACED ? point->value : 0;
	if ((point->kind != POINT_MARK && point->kind != POINT_CUSTOM &&
	     point->kind != POINT_TYPED) ||
	    ++slow->marks_seen > MOST_MARKS)
		return;
	if (!slow->marks)
		slow->marks = pool_allocate(pool, MOST_MARKS, sizeof *slow->marks);
	slow->marks[slow->mark_count] = *point;
	slow->marks[slow->mark_count++].bytes = pool_copy(pool, point->bytes, point->size);
}

void slow_builder_finish(struct slow_builder *builder)
{
	struct slow_call *slow = builder->slow;

	slow->tree = tree_finish(&builder->tree);
	if (slow->tree.count > 1)
		slow->nodes[1].longest =
			(struct example_call){ slow->call.start_ns, slow->call.end_ns,
					       slow->call.duration_ns,
					       open_values_take(&builder->values, 0) };
	open_values_free(&builder->values);
}
