#include "reader/calls/builder.h"

#include "reader/base/order.h"
#include "reader/calls/coarse.h"
#include "reader/calls/fast_path.h"
#include "reader/calls/records.h"
#include "reader/calls/stack_copy.h"
#include "reader/calls/values.h"
#include "reader/calls/waiting.h"

enum {
	MOST_UNMATCHED = 1 << 22,
	FIRST_BUDGET = 1 << 22,
	MOST_CHECKPOINT_BYTES = 24 << 20, /* in all threads */
	LEAST_CHECKPOINT_RATIO = 32,
};

/* A run is a stretch of blocks with no gap. */
struct builder {
	struct stack stack;
	struct walker *walker;
	struct walked_thread *thread;
	const struct trace_visitor *visitor;
	const struct bypass *bypass;
	struct block_range told;
	size_t next_edge; /* of that range; SIZE_MAX if none is to come */
	bool has_had_run;
	size_t run; /* the index of its first block */
	uint64_t run_start_ns;
	size_t next_unmatched;
	uint32_t slow_id; /* what the last LUGE_RECORD_SLOW said of the next exit */
	uint64_t slow_start_ns;
	struct coarse_time coarse;

	/* How many bytes of records pay for one of a checkpoint; 0 if this walk leaves none. */
	uint64_t checkpoint_ratio;
	uint64_t unspent_bytes;
	size_t counted_block; /* the last whose bytes are in that */
};

/* A builder as it stood before the first record of a block, within a run. */
struct checkpoint {
	size_t block;
	struct builder builder;
};

static void read_entry(struct builder *builder, const uint32_t *record)
{
	struct stack *stack = &builder->stack;
	const uint32_t *next = record + LUGE_ENTRY_WORDS;
	struct trace_call call = { .function = id_function(stack->ids, *record >> 2),
				   .flags = builder->coarse.is_adrift ? CALL_COARSE : 0,
				   .serial = ++stack->last_serial };

	if (is_argument(next) && next[1]) {
		call.flags |= CALL_HAS_ARGUMENT;
		call.argument = record_u64(next + 2);
	}
	stack_enter(stack, *record >> 2, record[2], call);
}

/* Enters a call with no entry at `ns`, although it may be known to have begun before. */
static void enter_unmatched(struct builder *builder, const struct unmatched_exit *unmatched,
			    uint64_t ns)
{
	const bool is_known = unmatched->start_ns != UINT64_MAX;

	calls_enter(&builder->stack.calls,
		    (struct trace_call){ .function = unmatched->function,
					 .flags = CALL_NO_ENTRY | (is_known ? CALL_TRUE_START : 0),
					 .serial = ++builder->stack.last_serial,
					 .earlier_ns = ns - least(unmatched->start_ns, ns) },
		    ns);
}

/* Ends the call that start_run() entered for this exit. On the first walk there is none, so it
 * lists the exit for the next walk and returns false. */
static bool leave_unmatched(struct builder *builder, const struct unmatched_exit *unmatched,
			    uint32_t how)
{
	struct stack *stack = &builder->stack;
	struct walked_thread *thread = builder->thread;

	stack_drop(stack, 0, SAME_STACK);
	if (!thread->knows_unmatched && thread->unmatched_count < MOST_UNMATCHED) {
		thread->unmatched = pool_reserve(&builder->walker->lasting, thread->unmatched,
						 &thread->unmatched_capacity,
						 thread->unmatched_count + 1, sizeof *unmatched);
		thread->unmatched[thread->unmatched_count++] = *unmatched;
	}
	if (!stack->calls.depth ||
	    stack->calls.stack[stack->calls.depth].call.function != unmatched->function)
		return false;
	calls_leave(&stack->calls, how, stack->now);
	return true;
}

static void read_unmatched_exit(struct builder *builder, uint32_t head, uint32_t how)
{
	struct stack *stack = &builder->stack;
	const uint32_t id = exit_id(stack, head);
	const struct unmatched_exit unmatched = {
		.start_ns = builder->slow_id == id ? builder->slow_start_ns : UINT64_MAX,
		.run = builder->run,
		.function = id_function(stack->ids, id),
	};
	const struct function_switch *change =
		last_switch(stack->process, id, stack->now + SWITCH_SLACK_NS);
	uint64_t start = least(unmatched.start_ns, stack->now);

	/* If the function was switched during this run, that explains the missing entry, and the
	 * earlier calls need not be its callees. */
	if (change && change->ns > builder->run_start_ns) {
		if (change->state == LUGE_SWITCH_RESUMED || change->state == LUGE_SWITCH_PATCHED)
			start = least(start, change->ns);
	} else if (stack_place_unmatched(stack, head)) {
		if (leave_unmatched(builder, &unmatched, how))
			return;
		start = stack->now;
	}
	enter_unmatched(builder, &unmatched,
			greatest(start, greatest(stack->before, stack->calls.totals.last_ns)));
	calls_leave(&stack->calls, how, stack->now);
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

	switch (luge_record_type(*record)) {
	case LUGE_RECORD_TICK:
	case LUGE_RECORD_WAKE:
		point->kind = POINT_LATE;
		point->value = record[2] * UINT64_C(1000);
		return words >= 3;
	case LUGE_RECORD_MARK:
	case LUGE_RECORD_CUSTOM:
		point->kind =
			luge_record_type(*record) == LUGE_RECORD_MARK ? POINT_MARK : POINT_CUSTOM;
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
	const uint64_t clock_ns = coarse_reach_other(&builder->coarse, stack, record);
	struct trace_point point = { .ns = stack->now, .clock_ns = clock_ns };

	if (luge_record_type(*record) == LUGE_RECORD_PAUSE && luge_record_words(*record) >= 4) {
		coarse_read_pause(&builder->coarse, stack, record, clock_ns);
	} else if (luge_record_type(*record) == LUGE_RECORD_SLOW &&
		   luge_record_words(*record) >= 5) {
		builder->slow_start_ns = clock_instant(stack->cursor.clock, record_u64(record + 2));
		builder->slow_id = record[4];
	} else if (luge_record_type(*record) == LUGE_RECORD_THREAD_END) {
		stack_drop(stack, 0, SAME_STACK);
	} else if (luge_record_type(*record) == LUGE_RECORD_UNWIND &&
		   luge_record_words(*record) >= 3) {
		stack_unwind(stack, record[2]);
	} else if (luge_record_type(*record) == LUGE_RECORD_WAIT) {
		/* At the start of a run it is of history that is missing. */
		if (stack->now != builder->run_start_ns)
			waiting_read(stack, record);
	} else if (luge_record_type(*record) == LUGE_RECORD_VALUE
			   ? value_read(stack, builder->walker->trace, record, &point)
			   : read_point(stack, record, &point)) {
		calls_point(&stack->calls, &point);
	}
}

static void read_event(struct builder *builder, const uint32_t *record)
{
	struct stack *stack = &builder->stack;

	builder->coarse.is_adrift = is_coarse(&builder->coarse, record);
	advance_time(stack, builder->coarse.is_adrift ? stack->now : record_ns(stack, record[1]));
	if ((*record & 3) == LUGE_KIND_ENTRY) {
		read_entry(builder, record);
		return;
	}

	const uint32_t how = exit_flags(*record) | (builder->coarse.is_adrift ? CALL_COARSE : 0);

	if (!stack_exit(stack, *record, how))
		read_unmatched_exit(builder, *record, how);
	builder->slow_id = 0;
}

/* Returns false if the cursor has left the blocks that the visitor is to be told of. */
static bool cross_edges(struct builder *builder)
{
	struct stack *stack = &builder->stack;
	const size_t block = cursor_block_index(&stack->cursor);

	if (block >= builder->next_edge && builder->next_edge == builder->told.first) {
		calls_begin_part(&stack->calls, builder->visitor, stack->now);
		builder->next_edge = builder->told.end;
	}
	return block < builder->next_edge;
}

/* Returns whether the next event was plain enough for the fast path. */
static bool read_plain_events(struct builder *builder, bool are_coarse)
{
	struct stack *stack = &builder->stack;
	const uint32_t *first = stack->cursor.at;
	const uint32_t *limit =
		builder->coarse.charge_at && builder->coarse.charge_at < stack->cursor.limit
			? builder->coarse.charge_at
			: stack->cursor.limit;
	const struct bypass *bypass = builder->bypass;
	const bool is_bypassed =
		bypass && bypass->calls &&
		(are_coarse ? stack->now : record_ns(stack, first[1])) <= bypass->until_ns;
	struct calls *calls = is_bypassed ? bypass->calls : &stack->calls;

	if (are_coarse)
		fast_path_read_coarse(stack, calls, limit);
	else
		fast_path_read_exact(stack, calls, limit,
				     is_bypassed ? bypass->until_ns : UINT64_MAX);
	if (stack->cursor.at == first)
		return false;
	if (is_bypassed)
		calls_catch_up(&stack->calls, calls);
	builder->coarse.is_adrift = are_coarse;
	return true;
}

static void consider_checkpoint(struct builder *builder)
{
	const size_t block = cursor_block_index(&builder->stack.cursor);
	struct walked_thread *thread = builder->thread;
	struct pool *lasting = &builder->walker->lasting;

	if (block == builder->counted_block)
		return;
	builder->counted_block = block;
	builder->unspent_bytes += builder->stack.cursor.block->size;
	if (builder->coarse.charge_at ||
	    builder->unspent_bytes / builder->checkpoint_ratio < stack_copy_size(&builder->stack))
		return;
	builder->unspent_bytes = 0;
	thread->checkpoints =
		pool_reserve(lasting, thread->checkpoints, &thread->checkpoint_capacity,
			     thread->checkpoint_count + 1, sizeof *thread->checkpoints);

	struct checkpoint *checkpoint = &thread->checkpoints[thread->checkpoint_count];

	*checkpoint = (struct checkpoint){ block, *builder };
	stack_detach(&checkpoint->builder.stack, lasting);
	thread->checkpoint_count++;
}

/* The last one at that block or before it, or NULL. */
static const struct checkpoint *checkpoint_by(const struct walked_thread *thread, size_t block)
{
	size_t low = 0;

	for (size_t high = thread->checkpoint_count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (thread->checkpoints[middle].block <= block)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &thread->checkpoints[low - 1] : NULL;
}

/* Keeps what `builder` knows of its own walk, and takes all else from the checkpoint. */
static void resume(struct builder *builder, const struct checkpoint *checkpoint)
{
	const struct builder fresh = *builder;
	struct calls *calls = &builder->stack.calls;

	*builder = checkpoint->builder;
	builder->visitor = fresh.visitor;
	builder->bypass = fresh.bypass;
	builder->told = fresh.told;
	builder->next_edge = fresh.next_edge;
	builder->checkpoint_ratio = 0;
	builder->stack.cursor = fresh.stack.cursor;
	stack_detach(&builder->stack, &builder->walker->pool);
	for (size_t depth = 1; depth <= calls->depth; depth++)
		calls->open_counts[calls->stack[depth].call.function]++;
}

/* Returns false if it has stopped at the end of the part. */
static bool read_run(struct builder *builder)
{
	struct stack *stack = &builder->stack;

	for (const uint32_t *record; (record = cursor_record(&stack->cursor));) {
		if (!cross_edges(builder))
			return false;
		if (builder->checkpoint_ratio)
			consider_checkpoint(builder);
		coarse_place_time(&builder->coarse, stack);
		if (*record & 3 && read_plain_events(builder, is_coarse(&builder->coarse, record)))
			continue;
		cursor_pass(&stack->cursor);
		stack->search_budget += BUDGET_PER_WORD;
		if (*record & 3)
			read_event(builder, record);
		else if (luge_record_type(*record) == LUGE_RECORD_OMITTED)
			coarse_read_omitted(&builder->coarse, stack, record);
		else
			read_other(builder, record);
	}
	return true;
}

/* Enters the calls that were open when the run began, outermost first. Each begins with the run,
 * or as early as it or a callee is known to have. */
static void start_run(struct builder *builder, const uint32_t *first_record)
{
	struct stack *stack = &builder->stack;
	const struct walked_thread *thread = builder->thread;
	size_t first = builder->next_unmatched;

	/* Damage makes gaps that a walk over the outlines has not seen. */
	builder->run = cursor_block_index(&stack->cursor);
	while (thread->knows_unmatched && first < thread->unmatched_count &&
	       thread->unmatched[first].run < builder->run)
		first++;

	size_t end = first;

	while (thread->knows_unmatched && end < thread->unmatched_count &&
	       thread->unmatched[end].run == builder->run)
		end++;
	builder->next_unmatched = end;
	builder->slow_id = 0;
	builder->coarse.is_adrift = false;
	builder->coarse.charge_at = NULL;
	advance_time(stack, record_ns(stack, first_record[1]));
	builder->run_start_ns = stack->now;

	uint64_t *starts = pool_allocate(stack->calls.pool, end - first + 1, sizeof *starts);

	starts[0] = stack->now;
	for (size_t at = 0; at < end - first; at++)
		starts[at + 1] = greatest(least(starts[at], thread->unmatched[first + at].start_ns),
					  stack->before);
	if (builder->has_had_run)
		calls_point(&stack->calls,
			    &(struct trace_point){ .kind = POINT_GAP,
						   .ns = stack->before,
						   .value = starts[end - first] - stack->before });
	for (size_t at = end - first; at; at--)
		enter_unmatched(builder, &thread->unmatched[first + at - 1], starts[at]);
	pool_free(starts);
}

static void end_run(struct builder *builder, uint64_t ns)
{
	struct stack *stack = &builder->stack;

	stack->before = stack->now;
	stack->now = greatest(stack->now, ns);
	stack_drop_switched(stack);
	waiting_at_end(stack);
	stack_check_revived(stack);
	stack->revived.depth = 0;
	while (stack->calls.depth)
		calls_leave(&stack->calls, CALL_OPEN, stack->now);
	stack->depth = 0;
	stack->frames[1] = (struct frame){ 0 };
	suspended_clear(&stack->suspended);
	hash_map_free(&stack->stray_ids);
	builder->has_had_run = true;
}

/* Returns whether it has read to the end of the thread. */
static bool read_runs(struct builder *builder, uint64_t alive_ns, bool is_in_run)
{
	struct cursor *cursor = &builder->stack.cursor;

	do {
		const uint32_t *record = cursor_record(cursor);

		if (!record)
			continue;
		if (!cross_edges(builder))
			return false;
		if (!is_in_run)
			start_run(builder, record);
		is_in_run = false;
		if (!read_run(builder))
			return false;
		end_run(builder, cursor->block == cursor->last_block ? alive_ns : 0);
	} while (cursor_cross_gap(cursor));
	return true;
}

static void settle(struct walked_thread *thread)
{
	if (thread->fibers.exist && !thread->fibers.were_expected) {
		thread->fibers.were_expected = true;
		return;
	}
	thread->knows_unmatched =
		thread->fibers.is_settled || !thread->fibers.exist || !thread->unmatched_count;
	thread->fibers.is_settled = true;
}

static void start_stack(struct stack *stack, struct walker *walker)
{
	calls_start(&stack->calls, &walker->pool, &(struct trace_visitor){ 0 },
		    walker->open_counts);
	stack->frames =
		pool_reserve(stack->calls.pool, NULL, &stack->capacity, 2, sizeof *stack->frames);
	/* A frame inherits its caller's `base`; this gives the outermost one to inherit too. */
	stack->frames[0].base = 1;
}

struct walk_totals builder_walk(struct walker *walker, const struct walk_plan *plan,
				const struct trace_visitor *visitor)
{
	const size_t thread = plan->thread;
	const struct trace *trace = walker->trace;
	const struct trace_thread *walked = &trace->threads[thread];
	const struct checkpoint *checkpoint =
		checkpoint_by(&walker->threads[thread], plan->told.first);
	struct builder builder = {
		.walker = walker,
		.thread = &walker->threads[thread],
		.visitor = visitor,
		.bypass = plan->bypass,
		.told = plan->told,
		.next_edge = plan->told.first,
		.coarse.stamp =
			thread_file(trace, thread)->resolution_ns ? LUGE_TIME_COARSE : UINT64_MAX,
		.stack = { .cursor = cursor_start(&walker->buffers, trace, thread,
						  checkpoint ? checkpoint->block : 0, plan->whole),
			   .ids = walker_ids(walker, thread),
			   .process = trace->processes[walked->process].ids,
			   .suspended = { .calls = &builder.stack.calls },
			   .fibers = &walker->threads[thread].fibers,
			   .lasting = &walker->lasting,
			   .search_budget = FIRST_BUDGET },
	};
	struct stack *stack = &builder.stack;
	const uint64_t alive_ns = clock_instant(stack->cursor.clock, walked->stream->alive_ticks);

	/* An earlier walk may have left part of a list, and guesses that it made too soon. */
	if (!stack->fibers->is_settled) {
		const bool known = stack->fibers->were_expected;

		hash_map_free(&stack->fibers->roles);
		*stack->fibers = (struct fibers){ .exist = known, .were_expected = known };
	}
	if (!builder.thread->knows_unmatched)
		builder.thread->unmatched_count = 0;
	if (plan->leaves_checkpoints)
		builder.checkpoint_ratio =
			greatest(LEAST_CHECKPOINT_RATIO,
				 walker->buffers.bytes_selected / MOST_CHECKPOINT_BYTES);
	if (checkpoint)
		resume(&builder, checkpoint);
	else
		start_stack(stack, walker);
	stack->has_ended = !alive_ns && walked->tid != walked->pid;
	if (read_runs(&builder, alive_ns, checkpoint))
		settle(builder.thread);
	else
		calls_end_part(&stack->calls, stack->now);
	pool_free(stack->frames);
	hash_map_free(&stack->stray_ids);

	const struct walk_totals totals = calls_finish(&stack->calls);

	/* No record lies in its part or after it. */
	return builder.next_edge == plan->told.first ? (struct walk_totals){ 0 } : totals;
}
