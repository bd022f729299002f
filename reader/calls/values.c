#include "reader/calls/values.h"

#include "reader/base/order.h"
#include "reader/calls/stack.h"
#include "reader/index/functions.h"

#include <string.h>

enum { FIXED_WORDS = 5, CALLEE_DISTANCE = 8, MOST_VALUES = 512 };

/* FUNCTION_UNKNOWN if it is none with sleds. */
static uint32_t caller_at(const struct stack *stack, const struct trace *trace, const char *bytes)
{
	struct luge_call_site site;

	memcpy(&site, bytes, sizeof site);

	const struct id_range *range = id_range_of(trace, stack->process, site.first_id);

	if (!range)
		return FUNCTION_UNKNOWN;

	const struct trace_module *module = &trace->modules[range->module];
	const struct function_extent *called = module_extent_at(module, site.target);
	/* A call that does not return may be a function's last instruction. */
	const struct function_extent *extent =
		called && called->address == site.target
			? called
			: module_extent_at(module, site.return_address - 1ULL);

	return extent ? extent->function : FUNCTION_UNKNOWN;
}

static uint64_t number_of(unsigned kind, const char *bytes, size_t size)
{
	uint64_t number = 0;
	float narrow;
	double wide;

	memcpy(&number, bytes, least(size, sizeof number));
	if (size != sizeof narrow)
		return number;
	if (kind == LUGE_VALUE_SIGNED)
		return (uint64_t)(int32_t)number;
	if (kind == LUGE_VALUE_FLOAT) {
		memcpy(&narrow, bytes, sizeof narrow);
		wide = narrow;
		memcpy(&number, &wide, sizeof number);
	}
	return number;
}

bool value_read(struct stack *stack, const struct trace *trace, const uint32_t *record,
		struct trace_point *point)
{
	const size_t words = luge_record_words(*record);

	point->kind = POINT_VALUE;
	point->value_kind = (uint8_t)record[4];
	point->label_size = (uint8_t)(record[4] >> 8);
	point->size = point->label_size + (uint8_t)(record[4] >> 16);
	point->bytes = (const char *)(record + FIXED_WORDS);
	if (words < FIXED_WORDS || point->size > (words - FIXED_WORDS) * sizeof *record ||
	    !point->value_kind || point->value_kind > LUGE_VALUE_RELEASED)
		return false;
	point->value = number_of(point->value_kind, value_bytes(point), value_size(point));
	if (point->value_kind == LUGE_VALUE_CALLER &&
	    (value_size(point) < sizeof(struct luge_call_site) ||
	     (point->value = caller_at(stack, trace, value_bytes(point))) == FUNCTION_UNKNOWN))
		return false;

	const struct frame *top = &stack->frames[stack->depth];

	/* A result may be the first thing that a call shows after a longjmp or a switch of stacks.
	 */
	if (top->id != record[3] || top->position != record[2])
		stack_place_point(stack, record[2] - CALLEE_DISTANCE);

	const struct trace_call *call = &stack->calls.stack[stack->calls.depth].call;

	point->serial = call->serial;
	return stack->calls.depth && call->function == id_function(stack->ids, record[3]) &&
	       (!stack->depth || stack->frames[stack->depth].position == record[2]);
}

void call_values_add(struct pool *pool, struct call_values *values, const struct trace_point *value)
{
	size_t at = 0;

	while (at < values->count &&
	       (values->items[at].label_size != value->label_size ||
		memcmp(values->items[at].bytes, value->bytes, value->label_size) != 0))
		at++;
	if (at == MOST_VALUES)
		return;
	values->items = pool_reserve(pool, values->items, &values->capacity, at + 1, sizeof *value);
	if (at < values->count)
		pool_free((void *)values->items[at].bytes);
	values->count = greatest(values->count, at + 1);
	values->items[at] = *value;
	values->items[at].bytes = pool_copy(pool, value->bytes, value->size);
}

const struct trace_point *call_values_find(const struct call_values *values, unsigned kind)
{
	for (size_t at = 0; at < values->count; at++)
		if (values->items[at].value_kind == kind)
			return &values->items[at];
	return NULL;
}

void call_values_free(struct call_values *values)
{
	for (size_t at = 0; at < values->count; at++)
		pool_free((void *)values->items[at].bytes);
	pool_free(values->items);
	*values = (struct call_values){ 0 };
}

void open_values_add(struct open_values *open, const struct trace_point *point, size_t depth)
{
	if (point->kind != POINT_VALUE || !depth)
		return;
	open->by_depth = pool_reserve(open->pool, open->by_depth, &open->capacity, depth,
				      sizeof *open->by_depth);
	call_values_add(open->pool, &open->by_depth[depth - 1], point);
}

struct call_values open_values_take(struct open_values *open, size_t depth)
{
	struct call_values values = { 0 };

	if (depth < open->capacity) {
		values = open->by_depth[depth];
		open->by_depth[depth] = (struct call_values){ 0 };
	}
	return values;
}

void open_values_free(struct open_values *open)
{
	for (size_t depth = 0; depth < open->capacity; depth++)
		call_values_free(&open->by_depth[depth]);
	pool_free(open->by_depth);
	*open = (struct open_values){ .pool = open->pool };
}
