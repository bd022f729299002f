#include "cli/export/slices.h"

#include "cli/core/output.h"

enum { CALLS_BETWEEN_CHECKS = 4096 };

struct slicing {
	const struct slice_visitor *visitor;
	uint32_t pause;
	unsigned calls;
	uint32_t flags; /* of all of them */
	struct open_values values;
};

static void enter(void *context, const struct trace_call *call, size_t depth)
{
	struct slicing *slicing = context;
	const struct slice_visitor *visitor = slicing->visitor;

	if (visitor->out && ++slicing->calls % CALLS_BETWEEN_CHECKS == 0)
		output_check(visitor->out);
	visitor->begin(visitor->context, call, depth);
}

static void leave(void *context, const struct trace_call *call, size_t depth)
{
	struct slicing *slicing = context;

	struct call_values values = open_values_take(&slicing->values, depth);

	slicing->flags |= call->flags;
	slicing->visitor->end(slicing->visitor->context, call, depth, &values);
	if (values.items)
		call_values_free(&values);
}

static void pass_point(void *context, const struct trace_point *point, size_t depth)
{
	static const char gap_text[] = "history is missing from here";
	struct slicing *slicing = context;
	const struct slice_visitor *visitor = slicing->visitor;
	struct trace_point instant = *point;

	open_values_add(&slicing->values, point, depth);
	if (visitor->wait && point_is_wait(point))
		visitor->wait(visitor->context, point);

	if (point->kind == POINT_PAUSE && depth && point->value) {
		const struct trace_call pause = { .function = slicing->pause,
						  .start_ns = point->ns,
						  .end_ns = point->ns + point->value };

		enter(context, &pause, depth);
		leave(context, &pause, depth);
	}
	if (point->kind == POINT_GAP) {
		instant.bytes = gap_text;
		instant.size = sizeof gap_text - 1;
	}
	if (visitor->instant && instant_category(point))
		visitor->instant(visitor->context, &instant);
}

void slices_walk(struct input *input, size_t thread, const struct slice_visitor *visitor)
{
	struct trap trap = { .handler = fail_with_error };
	struct pool pool;
	struct slicing slicing = { .visitor = visitor,
				   .pause = pause_label(input->trace),
				   .values.pool = &pool };
	const struct trace_visitor slicer = {
		.context = &slicing, .enter = enter, .leave = leave, .point = pass_point
	};

	pool_init(&pool, &trap);
	input_walk(input, thread, &slicer);
	pool_clear(&pool);
	input->has_shown_coarse |= (slicing.flags & CALL_COARSE) != 0;
}

const char *instant_category(const struct trace_point *point)
{
	switch (point->kind) {
	case POINT_MARK:
		return "mark";
	case POINT_CUSTOM:
		return "custom";
	case POINT_TYPED:
		return "typed";
	case POINT_GAP:
		return "gap";
	default:
		return NULL;
	}
}
