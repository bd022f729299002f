#include "cli/trace/walk.h"

#include "cli/trace/builder.h"
#include "cli/trace/filter.h"
#include "cli/trace/private.h"

/* Reading this much twice costs less than the risk of starting all threads afresh. */
enum { SMALL_THREAD = 1 << 20 };

static bool has_events(const struct trace *trace, size_t thread)
{
	return trace->threads[thread].selected && !trace->threads[thread].data->is_profile;
}

struct walk_totals trace_walk(struct trace *trace, size_t thread,
			      const struct trace_visitor *visitor)
{
	if (!has_events(trace, thread))
		return (struct walk_totals){ 0 };
	if (!trace->threads[thread].data->orphans_known) {
		const uint64_t bytes_read = trace->data->bytes_read;

		builder_walk(trace, thread, &(struct trace_visitor){ 0 });
		trace->data->bytes_read = bytes_read;
	}
	return filter_walk(trace, thread, visitor);
}

struct walk_totals trace_walk_hastily(struct trace *trace, size_t thread,
				      const struct trace_visitor *visitor, bool *is_wrong)
{
	const struct thread_data *data = trace->threads[thread].data;
	const bool lacks_history =
		data->blocks[data->block_count - 1].sequence != data->block_count;
	const bool is_forked = trace->processes[trace->threads[thread].process].data->forked_from;

	if (!has_events(trace, thread) || data->orphans_known || lacks_history || is_forked ||
	    data->bytes < SMALL_THREAD)
		return trace_walk(trace, thread, visitor);

	const struct walk_totals totals = filter_walk(trace, thread, visitor);

	*is_wrong |= data->orphan_count != 0;
	return totals;
}
