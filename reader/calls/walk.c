#include "reader/calls/walk.h"

#include "reader/calls/filter.h"

/* Reading this many bytes twice costs less than the risk of starting all threads afresh. */
enum { SMALL_THREAD = 1 << 20 };

struct walk_request {
	size_t thread;
	const struct trace_visitor *visitor;
};

static bool has_selected_events(const struct walker *walker, size_t thread)
{
	return walker_selects(walker, thread) && !walker->trace->threads[thread].stream->is_profile;
}

/* The block ahead of the part is read whole too, so that the time at its edge is the very same as
 * in the part before. */
static struct walk_plan plan_for(struct thread_part part)
{
	return (struct walk_plan){
		.thread = part.thread,
		.whole = { part.blocks.first - (part.blocks.first != 0), part.blocks.end },
		.told = part.blocks,
	};
}

static void walk_outlines(struct walker *walker, size_t thread, bool leaves_checkpoints)
{
	const uint64_t bytes_read = walker->buffers.bytes_read;

	builder_walk(walker,
		     &(struct walk_plan){ thread, NO_BLOCKS, ALL_BLOCKS, leaves_checkpoints, NULL },
		     &(struct trace_visitor){ 0 });
	walker->buffers.bytes_read = bytes_read;
}

/* Three walks at most: see builder_walk(). */
static void learn_unmatched(struct walker *walker, size_t thread)
{
	while (!walker->threads[thread].knows_unmatched)
		walk_outlines(walker, thread, false);
}

static struct walk_totals walk_part(struct walker *walker, struct thread_part part,
				    const struct trace_visitor *visitor)
{
	if (!has_selected_events(walker, part.thread))
		return (struct walk_totals){ 0 };
	learn_unmatched(walker, part.thread);
	return filter_walk(walker, plan_for(part), visitor);
}

struct walk_totals walk_thread(struct walker *walker, size_t thread,
			       const struct trace_visitor *visitor)
{
	return walk_part(walker, (struct thread_part){ thread, ALL_BLOCKS }, visitor);
}

/* A ring that has wrapped and a forked child both start in the middle of calls. */
static bool is_worth_a_bet(const struct trace *trace, struct thread_part part)
{
	const struct trace_thread *thread = &trace->threads[part.thread];

	return thread->stream->bytes >= SMALL_THREAD && !part.blocks.first &&
	       part.blocks.end >= thread->stream->block_count &&
	       stream_blocks_written(thread->stream) == thread->stream->block_count &&
	       !trace->processes[thread->process].ids->forked_from;
}

struct walk_totals walk_speculatively(struct walker *walker, struct thread_part part,
				      const struct trace_visitor *visitor, bool *must_retry)
{
	const struct walked_thread *walked = &walker->threads[part.thread];

	if (!has_selected_events(walker, part.thread) || walked->fibers.is_settled ||
	    walked->fibers.were_expected || !is_worth_a_bet(walker->trace, part))
		return walk_part(walker, part, visitor);

	const struct walk_totals totals = filter_walk(walker, plan_for(part), visitor);

	*must_retry |= walked->unmatched_count || walked->fibers.exist;
	return totals;
}

static void *seeking_task(struct walker *walker, const void *arguments)
{
	(void)arguments;
	for (size_t thread = 0; thread < walker->trace->thread_count; thread++) {
		if (!has_selected_events(walker, thread))
			continue;
		learn_unmatched(walker, thread);
		walk_outlines(walker, thread, true);
	}
	return pool_allocate(&walker->pool, 1, 1);
}

bool walk_prepare_seeking(struct walker *walker, struct read_error *error)
{
	void *result = walker_run(walker, seeking_task, NULL, error);
	const bool is_done = result;

	pool_free_group(result);
	return is_done;
}

static void *walk_task(struct walker *walker, const void *arguments)
{
	const struct walk_request *request = arguments;
	struct walk_totals *totals = pool_allocate(&walker->pool, 1, sizeof *totals);

	*totals = walk_thread(walker, request->thread, request->visitor);
	return totals;
}

bool trace_walk(struct walker *walker, size_t thread, const struct trace_visitor *visitor,
		struct walk_totals *totals, struct read_error *error)
{
	struct walk_totals *result =
		walker_run(walker, walk_task, &(struct walk_request){ thread, visitor }, error);

	if (!result)
		return false;
	if (totals)
		*totals = *result;
	pool_free_group(result);
	return true;
}
