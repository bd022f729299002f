/* The values of calls: captured arguments and results, and those of the C library's calls.
 *
 * A POINT_VALUE's `bytes` are its label and then its text, if it is a string or a name. Any other
 * is in `value`: a signed number widened, a float as the bits of a double, and a caller as an index
 * into trace.functions. */
#ifndef LUGE_READER_CALLS_VALUES_H
#define LUGE_READER_CALLS_VALUES_H

#include "reader/calls/frames.h"

/* For a LUGE_RECORD_VALUE. Fills in the rest of the point, and returns whether it is a whole value
 * of a call that is now the innermost. */
bool value_read(struct stack *stack, const struct trace *trace, const uint32_t *record,
		struct trace_point *point);

static inline const char *value_bytes(const struct trace_point *value)
{
	return value->bytes + value->label_size;
}

static inline size_t value_size(const struct trace_point *value)
{
	return value->size - value->label_size;
}

/* Those of one call, in the order in which they came. All zero is empty. */
struct call_values {
	struct trace_point *items;
	size_t count;
	size_t capacity;
};

/* Keeps a copy. It takes the place of one with the same label. */
void call_values_add(struct pool *pool, struct call_values *values,
		     const struct trace_point *value);

/* The first of this enum luge_value_kind, or NULL. */
const struct trace_point *call_values_find(const struct call_values *values, unsigned kind);

void call_values_free(struct call_values *values);

/* Gathers the values of a walk's open calls. Starts zeroed but for `pool`. */
struct open_values {
	struct pool *pool;
	struct call_values *by_depth;
	size_t capacity;
};

/* Takes any point, with the depth that a visitor is given. */
void open_values_add(struct open_values *open, const struct trace_point *point, size_t depth);

/* Gives up those of the call that leaves, with the depth that a visitor is given. */
struct call_values open_values_take(struct open_values *open, size_t depth);

void open_values_free(struct open_values *open);

#endif
