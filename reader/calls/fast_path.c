#include "reader/calls/fast_path.h"

#include "reader/base/order.h"
#include "reader/calls/records.h"

enum { LEFT_AT_ONCE = 256 };

/* All that takes this is inline, so it can stay in registers, and each value of the two constants
 * gets a loop of its own. */
struct fast_path {
	const uint32_t coarse; /* 0 or CALL_COARSE, as all its events are */
	const bool leaves_many;
	const uint32_t *at;
	const uint32_t *limit;
	struct time_line line;
	uint64_t now;
	uint32_t check_mask;
	struct id_map ids;
	uint64_t serial;
	bool has_suspended;
	struct frame *frames;
	struct frame *last_frame;
	struct frame *top;
	struct call_batch batch;
	struct whole_call *next_left;
};

BATCH_INLINE bool has_record(const struct fast_path *path)
{
	return path->at < path->limit &&
	       (path->coarse ? path->at[1] == LUGE_TIME_COARSE
			     : path->at[1] - path->line.first <= path->line.span);
}

BATCH_INLINE void pass_event(struct fast_path *path, size_t words)
{
	if (!path->coarse)
		path->now = time_of(path->line, path->at[1], path->now);
	path->at += words;
}

BATCH_INLINE bool is_exit_of(const struct fast_path *path, uint32_t head, uint32_t id,
			     uint32_t position)
{
	return (head | 1) == luge_tail_head(id << 2, position, path->check_mask);
}

BATCH_INLINE bool take_exit(struct fast_path *path, uint32_t head)
{
	if (!is_exit_of(path, head, path->top->id, path->top->position) ||
	    path->top == path->frames)
		return false;
	path->top--;
	pass_event(path, LUGE_EXIT_WORDS);
	if (path->leaves_many && __builtin_expect(call_is_counted(&path->batch.top->call), 1))
		*path->next_left++ = batch_pop(&path->batch, path->coarse, path->now);
	else
		batch_leave(&path->batch, exit_flags(head) | path->coarse, path->now);
	return true;
}

BATCH_INLINE bool take_entry(struct fast_path *path, uint32_t id)
{
	struct frame *top = path->top;
	const uint32_t position = path->at[2];
	const bool is_callee = top->position - position - 1 < top->reach;

	if (!(is_callee || (top == path->frames && !path->has_suspended)) || !position ||
	    top == path->last_frame || id >= path->ids.count ||
	    path->ids.functions[id] & ID_SWITCHED || is_argument(path->at + LUGE_ENTRY_WORDS))
		return false;

	const struct trace_call call = { .function = path->ids.functions[id],
					 .flags = path->coarse,
					 .serial = ++path->serial };

	pass_event(path, LUGE_ENTRY_WORDS);
	/* A call with no callees needs no frame, but the outermost frame outlasts its exit. */
	if (path->leaves_many && is_exit_of(path, *path->at, id, position) && top != path->frames &&
	    has_record(path)) {
		const uint64_t start = path->now;

		pass_event(path, LUGE_EXIT_WORDS);
		*path->next_left++ =
			batch_leaf(&path->batch, call.function, path->coarse, path->now - start);
		return true;
	}
	*++path->top =
		(struct frame){ .position = position, .id = id, .base = top->base, .reach = NEAR };
	if (path->leaves_many)
		batch_push(&path->batch, call, path->now);
	else
		batch_enter(&path->batch, call, path->now);
	return true;
}

/* For a time within the line. */
static uint32_t last_low_by(struct time_line line, uint64_t ns)
{
	return (uint32_t)(((unsigned __int128)(ns - (uint64_t)line.epoch) << 32) /
			  line.tick_length);
}

/* That of the next record, less the times of records that are coarse or cut short, and of those
 * after `until_ns`. */
static struct time_line exact_line(const struct cursor *cursor, uint64_t until_ns)
{
	struct time_line line = time_line_at(cursor, cursor->at[1]);
	uint32_t last = line.first + line.span;

	if (time_of(line, last, 0) > until_ns)
		last = (uint32_t)greatest(cursor->at[1], last_low_by(line, until_ns));
	line.first = (uint32_t)greatest(line.first, LUGE_TIME_COARSE + 1);
	line.span = last - line.first;
	return line;
}

BATCH_INLINE void read_events(struct stack *stack, struct calls *calls, const uint32_t *limit,
			      struct time_line line, const uint32_t coarse, const bool leaves_many)
{
	struct whole_call left[LEFT_AT_ONCE];
	struct fast_path path = {
		.coarse = coarse,
		.leaves_many = leaves_many,
		.at = stack->cursor.at,
		.limit = limit,
		.line = line,
		.now = stack->now,
		.check_mask = luge_exit_check_mask(stack->cursor.id_bits),
		.ids = *stack->ids,
		.serial = stack->last_serial,
		.has_suspended = stack->suspended.count,
		.frames = stack->frames,
		.last_frame = stack->frames +
			      least(stack->capacity - 1, stack->depth + calls_room(calls)),
		.top = stack->frames + stack->depth,
		.batch = calls_begin_batch(calls),
		.next_left = left,
	};

	while (has_record(&path) && path.next_left < left + LEFT_AT_ONCE) {
		const uint32_t head = *path.at;

		if (!((head & 3) == LUGE_KIND_ENTRY ? take_entry(&path, head >> 2)
						    : take_exit(&path, head)))
			break;
	}
	if (leaves_many)
		calls->visitor.leave_many(calls->visitor.context, left,
					  (size_t)(path.next_left - left));

	const size_t depth = (size_t)(path.top - path.frames);

	/* Each entry went one deeper, and each exit one back. */
	calls_end_batch(calls, &path.batch,
			2 * (path.serial - stack->last_serial) + stack->depth - depth, path.now);
	stack->last_serial = path.serial;
	stack->search_budget += (path.at - stack->cursor.at) * BUDGET_PER_WORD;
	stack->cursor.at = path.at;
	stack->depth = depth;
	stack->now = path.now;
}

void fast_path_read_exact(struct stack *stack, struct calls *calls, const uint32_t *limit,
			  uint64_t until_ns)
{
	if (stack->cursor.at[1] <= LUGE_TIME_COARSE)
		return;

	const struct time_line line = exact_line(&stack->cursor, until_ns);

	if (calls->visitor.leave_many)
		read_events(stack, calls, limit, line, 0, true);
	else
		read_events(stack, calls, limit, line, 0, false);
}

void fast_path_read_coarse(struct stack *stack, struct calls *calls, const uint32_t *limit)
{
	if (calls->visitor.leave_many)
		read_events(stack, calls, limit, (struct time_line){ 0 }, CALL_COARSE, true);
	else
		read_events(stack, calls, limit, (struct time_line){ 0 }, CALL_COARSE, false);
}
