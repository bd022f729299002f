#include "reader/queries/slow_call.h"

void slow_builder_enter(struct slow_builder *builder, const struct trace_call *call, size_t depth)
{
	struct slow_call *slow = builder->slow;
	const struct tree *tree = &builder->tree.tree;
	const size_t known = tree->count;

	tree_enter(&builder->tree, call, depth);
	slow->first_starts = pool_reserve(builder->tree.pool, slow->first_starts,
					  &builder->start_capacity, tree->count, sizeof(uint64_t));
	for (size_t node = known; node < tree->count; node++)
		slow->first_starts[node] = call->start_ns;
}

void slow_builder_point(struct slow_builder *builder, const struct trace_point *point)
{
	struct slow_call *slow = builder->slow;
	struct pool *pool = builder->tree.pool;

	if (point->kind == POINT_LATE)
		slow->late_ns += point->value;
	if ((point->kind != POINT_MARK && point->kind != POINT_CUSTOM &&
	     point->kind != POINT_TYPED) ||
	    ++slow->marks_seen > MOST_MARKS)
		return;
	if (!slow->marks)
		slow->marks = pool_allocate(pool, MOST_MARKS, sizeof *slow->marks);
	slow->marks[slow->mark_count] = *point;
	slow->marks[slow->mark_count++].bytes = pool_copy(pool, point->bytes, point->size);
}
