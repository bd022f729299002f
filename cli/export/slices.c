#include "cli/export/slices.h"

#include "cli/core/output.h"

enum { CALLS_BETWEEN_CHECKS = 4096 };

struct slicing {
	const struct slice_visitor *visitor;
	uint32_t pause;
	unsigned calls;
	uint32_t flags; /* of all of them */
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

	slicing->flags |= call->flags;
	slicing->visitor->end(slicing->visitor->context, call, depth);
}

static void pass_point(void *context, const struct trace_point *point, size_t depth)
{
	static const char gap_text[] = "history is missing from here";
	const struct slicing *slicing = context;
	const struct slice_visitor *visitor = slicing->visitor;
	struct trace_point instant = *point;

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
	struct slicing slicing = { .visitor = visitor, .pause = pause_label(input->trace) };
	const struct trace_visitor slicer = {
		.context = &slicing, .enter = enter, .leave = leave, .point = pass_point
	};

	input_walk(input, thread, &slicer);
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
