#include "cli/trace/builder.h"

#include "cli/core/memory.h"
#include "cli/trace/functions.h"
#include "cli/trace/stack.h"

#include <stdlib.h>

enum {
	MOST_ORPHANS = 1 << 22,
	FIRST_CREDIT = 1 << 22,
	CREDIT_PER_WORD = 16,
	ARGUMENT_WORDS = 4,
};

/* A run is a stretch of blocks with no gap. */
struct builder {
	struct stack stack;
	struct thread_data *thread;
	uint64_t last_serial;
	uint32_t run;
	uint64_t run_start_ns;
	size_t next_orphan;
	uint32_t slow_id; /* what the last LUGE_RECORD_SLOW said of the next exit */
	uint64_t slow_start_ns;
};

/* The time at which the low half of the clock was 0, which can be before the trace began. */
static int64_t epoch_of(const struct cursor *cursor)
{
	const uint64_t ticks = (uint64_t)cursor->time_high << 32;
	const uint64_t start = cursor->file->start_ticks;

	return ticks >= start ? (int64_t)file_duration(cursor->file, ticks - start)
			      : -(int64_t)file_duration(cursor->file, start - ticks);
}

/* A record that was cut short has a time of 0, and so gets `earliest` like any step back. */
static inline uint64_t time_of(int64_t epoch, uint32_t low, uint64_t tick_length, uint64_t earliest)
{
	const int64_t ns = epoch + (int64_t)ticks_to_ns(low, tick_length);

	return ns > (int64_t)earliest ? (uint64_t)ns : earliest;
}

static void advance_time(struct stack *stack, uint32_t low)
{
	stack->before = stack->now;
	stack->now =
		time_of(epoch_of(&stack->cursor), low, stack->cursor.file->tick_length, stack->now);
}

static inline bool is_argument(const uint32_t *record)
{
	return *record == luge_other_head(LUGE_RECORD_ARGUMENT, ARGUMENT_WORDS);
}

/* Nearly all of a trace is read here. Stops at the first record that needs more thought. */
static __attribute__((noinline)) void read_plain_events(struct builder *builder)
{
	struct stack *stack = &builder->stack;
	const uint32_t *at = stack->cursor.at;
	const uint32_t *const limit = stack->cursor.limit;
	const int64_t epoch = epoch_of(&stack->cursor);
	const uint64_t tick_length = stack->cursor.file->tick_length;
	const uint32_t id_bits = stack->cursor.id_bits;
	const uint32_t *const functions = stack->ids->functions;
	const uint32_t id_count = stack->ids->count;
	struct frame *const frames = stack->frames;
	struct frame *const last_frame =
		frames + least(stack->capacity - 1, stack->depth + calls_room(&stack->calls));
	struct frame *top = frames + stack->depth;
	struct call_burst burst = calls_begin_burst(&stack->calls);
	const bool is_simple = !stack->parking.count;
	uint64_t serial = builder->last_serial;
	uint64_t now = stack->now;

	while (at < limit) {
		const uint32_t head = *at;

		if ((head & 3) != LUGE_KIND_ENTRY) {
			if (exit_head(top->id, top->position, id_bits) != (head | 1) ||
			    top == frames)
				break;
			top--;
			now = time_of(epoch, at[1], tick_length, now);
			burst_leave(&burst, exit_flags(head), now);
			at += LUGE_EXIT_WORDS;
			continue;
		}

		const uint32_t id = head >> 2;
		const uint32_t position = at[2];
		const bool is_callee = top->position - position - 1 < top->reach;

		if (!(is_callee || (top == frames && is_simple)) || !position ||
		    top == last_frame || id >= id_count || functions[id] & ID_SWITCHED ||
		    is_argument(at + LUGE_ENTRY_WORDS))
			break;
		top[1] = (struct frame){
			.position = position, .id = id, .base = top->base, .reach = NEAR
		};
		top++;
		now = time_of(epoch, at[1], tick_length, now);
		burst_enter(&burst,
			    (struct trace_call){ .function = functions[id], .serial = ++serial },
			    now);
		at += LUGE_ENTRY_WORDS;
	}
	/* Each entry went one deeper, and each exit one back. */
	calls_end_burst(&stack->calls, &burst,
			2 * (serial - builder->last_serial) + stack->depth - (size_t)(top - frames),
			now);
	builder->last_serial = serial;
	stack->credit += (at - stack->cursor.at) * CREDIT_PER_WORD;
	stack->cursor.at = at;
	stack->depth = (size_t)(top - frames);
	stack->now = now;
}

static void read_entry(struct builder *builder, const uint32_t *record)
{
	struct stack *stack = &builder->stack;
	const uint32_t *next = record + LUGE_ENTRY_WORDS;
	struct trace_call call = { .function = id_function(stack->ids, *record >> 2),
				   .serial = ++builder->last_serial };

	if (is_argument(next) && next[1]) {
		call.flags = CALL_HAS_ARGUMENT;
		call.argument = record_u64(next + 2);
	}
	stack_place(stack, record[2]);
	stack_push(stack, *record >> 2, record[2], call);
}

/* Enters a call with no entry at `ns`, although it may be known to have begun before. */
static void enter_orphan(struct builder *builder, const struct orphan *orphan, uint64_t ns)
{
	const bool is_known = orphan->start_ns != UINT64_MAX;

	calls_enter(&builder->stack.calls,
		    (struct trace_call){ .function = orphan->function,
					 .flags = CALL_NO_ENTRY | (is_known ? CALL_TRUE_START : 0),
					 .serial = ++builder->last_serial,
					 .earlier_ns = ns - least(orphan->start_ns, ns) },
		    ns);
}

/* Ends an orphan that was entered at the start of the run, or notes it for the next walk. */
static bool leave_outer_orphan(struct builder *builder, const struct orphan *orphan, uint32_t head)
{
	struct stack *stack = &builder->stack;
	struct thread_data *thread = builder->thread;

	stack_drop(stack, 0, SAME_STACK);
	if (!thread->orphans_known && thread->orphan_count < MOST_ORPHANS) {
		thread->orphans = reserve(thread->orphans, &thread->orphan_capacity,
					  thread->orphan_count + 1, sizeof *orphan);
		thread->orphans[thread->orphan_count++] = *orphan;
	}
	if (!stack->calls.depth ||
	    stack->calls.stack[stack->calls.depth].function != orphan->function)
		return false;
	calls_leave(&stack->calls, exit_flags(head), stack->now);
	return true;
}

static void read_orphan_exit(struct builder *builder, uint32_t head)
{
	struct stack *stack = &builder->stack;
	const uint32_t id = exit_id(stack, head);
	const struct orphan orphan = {
		.start_ns = builder->slow_id == id ? builder->slow_start_ns : UINT64_MAX,
		.run = builder->run,
		.function = id_function(stack->ids, id),
	};
	const struct function_switch *change =
		last_switch(stack->process, id, stack->now + SWITCH_SLACK_NS);
	uint64_t start = least(orphan.start_ns, stack->now);

	/* A function that was switched in the meantime lost its entry that way, and what ran before
	 * may have nothing to do with it. */
	if (change && change->time > builder->run_start_ns) {
		if (change->state == LUGE_SWITCH_RESUMED || change->state == LUGE_SWITCH_PATCHED)
			start = least(start, change->time);
	} else if (stack_is_inside(stack, head)) {
		if (leave_outer_orphan(builder, &orphan, head))
			return;
		start = stack->now;
	}
	enter_orphan(builder, &orphan,
		     greatest(start, greatest(stack->before, stack->calls.totals.last_ns)));
	calls_leave(&stack->calls, exit_flags(head), stack->now);
}

/* Fills in a point whose size and bytes follow the record's first `fixed` words. */
static bool read_bytes(struct trace_point *point, const uint32_t *record, uint32_t fixed)
{
	const uint32_t words = luge_record_words(*record);

	point->size = record[fixed];
	point->bytes = (const char *)(record + fixed + 1);
	return words > fixed && point->size <= LUGE_MAX_PAYLOAD &&
	       point->size <= (words - fixed - 1) * 4;
}

/* Returns whether the record is a point, and a whole one. */
static bool read_point(struct stack *stack, const uint32_t *record, struct trace_point *point)
{
	const uint32_t words = luge_record_words(*record);
	const uint64_t first = record_u64(record + 2);

	switch (record_type(*record)) {
	case LUGE_RECORD_PAUSE:
		point->kind = POINT_PAUSE;
		point->value =
			least(file_duration(stack->cursor.file, first), stack->now - stack->before);
		point->ns -= point->value;
		return words >= 4 && point->value;
	case LUGE_RECORD_MARK:
	case LUGE_RECORD_CUSTOM:
		point->kind = record_type(*record) == LUGE_RECORD_MARK ? POINT_MARK : POINT_CUSTOM;
		stack_drop_switched(stack);
		return read_bytes(point, record, 2);
	case LUGE_RECORD_TYPED:
		point->kind = POINT_TYPED;
		point->value = first;
		return read_bytes(point, record, 4);
	case LUGE_RECORD_ALLOC:
		point->kind = POINT_ALLOC;
		point->address = first;
		point->value = record_u64(record + 4);
		if (words >= 7)
			stack_place_point(stack, record[6]);
		return words >= 7;
	case LUGE_RECORD_FREE:
		point->kind = POINT_FREE;
		point->address = first;
		return words >= 4;
	default:
		return false;
	}
}

static void read_other(struct builder *builder, const uint32_t *record)
{
	struct stack *stack = &builder->stack;
	struct trace_point point = { .ns = stack->now };

	if (record_type(*record) == LUGE_RECORD_SLOW && luge_record_words(*record) >= 5) {
		builder->slow_start_ns = file_time(stack->cursor.file, record_u64(record + 2));
		builder->slow_id = record[4];
	} else if (record_type(*record) == LUGE_RECORD_THREAD_END) {
		stack_drop(stack, 0, SAME_STACK);
	} else if (read_point(stack, record, &point)) {
		calls_point(&stack->calls, &point);
	}
}

static void read_run(struct builder *builder)
{
	struct stack *stack = &builder->stack;

	for (;;) {
		read_plain_events(builder);

		const uint32_t *record = cursor_record(&stack->cursor);

		if (!record)
			return;
		cursor_pass(&stack->cursor);
		advance_time(stack, record[1]);
		stack->credit += CREDIT_PER_WORD;
		if ((*record & 3) == LUGE_KIND_ENTRY) {
			read_entry(builder, record);
		} else if ((*record & 3) == LUGE_KIND_OTHER) {
			read_other(builder, record);
		} else {
			if (!stack_exit(stack, *record))
				read_orphan_exit(builder, *record);
			builder->slow_id = 0;
		}
	}
}

/* Enters the calls that were open when the run began, outermost first. Each begins with the run,
 * or as early as it or a callee is known to have. */
static void start_run(struct builder *builder, const uint32_t *first_record)
{
	struct stack *stack = &builder->stack;
	const struct thread_data *thread = builder->thread;
	const size_t first = builder->next_orphan;
	size_t end = first;

	while (thread->orphans_known && end < thread->orphan_count &&
	       thread->orphans[end].run == builder->run)
		end++;
	builder->next_orphan = end;
	builder->slow_id = 0;
	advance_time(stack, first_record[1]);
	builder->run_start_ns = stack->now;

	uint64_t *starts = allocate(end - first + 1, sizeof *starts);

	starts[0] = stack->now;
	for (size_t at = 0; at < end - first; at++)
		starts[at + 1] = greatest(least(starts[at], thread->orphans[first + at].start_ns),
					  stack->before);
	if (builder->run)
		calls_point(&stack->calls,
			    &(struct trace_point){ .kind = POINT_GAP,
						   .ns = stack->before,
						   .value = starts[end - first] - stack->before });
	for (size_t at = end - first; at; at--)
		enter_orphan(builder, &thread->orphans[first + at - 1], starts[at]);
	free(starts);
}

static void end_run(struct builder *builder, uint64_t ns)
{
	struct stack *stack = &builder->stack;

	stack->before = stack->now;
	stack->now = greatest(stack->now, ns);
	stack_drop_switched(stack);
	while (stack->calls.depth)
		calls_leave(&stack->calls, CALL_OPEN, stack->now);
	stack->depth = 0;
	stack->frames[1] = (struct frame){ 0 };
	parking_clear(&stack->parking);
	builder->run++;
}

struct walk_totals builder_walk(struct trace *trace, size_t thread,
				const struct trace_visitor *visitor)
{
	const size_t process = trace->threads[thread].process;
	struct builder builder = {
		.thread = trace->threads[thread].data,
		.stack = { .cursor = cursor_start(trace, thread, 0),
			   .ids = process_ids(trace, process),
			   .process = trace->processes[process].data,
			   .parking = { .calls = &builder.stack.calls },
			   .credit = FIRST_CREDIT },
	};
	struct stack *stack = &builder.stack;
	const uint64_t alive_ns = file_time(stack->cursor.file, builder.thread->alive_ticks);

	calls_start(&stack->calls, visitor, trace_open_counts(trace, false));
	stack->frames = reserve(NULL, &stack->capacity, 2, sizeof *stack->frames);
	/* So that an outermost frame takes its `base` from here as others do from their callers. */
	stack->frames[0].base = 1;
	stack->has_ended = !alive_ns && trace->threads[thread].tid != trace->threads[thread].pid;
	do {
		const uint32_t *record = cursor_record(&stack->cursor);

		if (!record)
			continue;
		start_run(&builder, record);
		read_run(&builder);
		end_run(&builder, stack->cursor.block == stack->cursor.last_block ? alive_ns : 0);
	} while (cursor_cross_gap(&stack->cursor));
	builder.thread->orphans_known = true;
	free(stack->frames);
	index_free(&stack->yielders);
	return calls_finish(&stack->calls);
}
