#include "cli/view/periods.h"

#include "cli/core/memory.h"
#include "reader/index/stream.h"

#include <stdlib.h>

enum {
	/* Cuts that share the events evenly keep the reading short. Those that share the time
	 * evenly are for a page with no server, which can only round a window to them. */
	CUTS_BY_EVENTS = 1024,
	CUTS_BY_TIME = 64,
	MOST_BYTES = 24 << 20,
	MOST_CROSSING = 500000,
};

static int earliest_first(const void *left, const void *right)
{
	return order_of(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* When each selected block was begun, in order. */
static uint64_t *block_times(const struct periods *periods, size_t *count)
{
	const struct trace *trace = periods->input->trace;
	const struct walk_totals *totals = &periods->stats->totals;
	size_t capacity = 0;
	uint64_t *times = reserve(NULL, &capacity, 1, sizeof *times);

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		const struct stream *stream = trace->threads[thread].stream;

		if (!walker_selects(periods->input->walker, thread))
			continue;
		times = reserve(times, &capacity, *count + stream->block_count, sizeof *times);
		for (size_t at = 0; at < stream->block_count; at++) {
			const uint64_t ns = clock_instant(thread_clock(trace, thread),
							  stream->blocks[at].begun_ticks);

			/* Just before, where no call that lacks its entry begins. */
			if (ns > totals->first_ns + 1 && ns <= totals->last_ns)
				times[(*count)++] = ns - 1;
		}
	}
	qsort(times, *count, sizeof *times, earliest_first);
	return times;
}

static void choose_cuts(struct periods *periods)
{
	const struct walk_totals *totals = &periods->stats->totals;
	const uint64_t step = (totals->last_ns - totals->first_ns) / CUTS_BY_TIME;
	uint64_t *cuts = allocate(CUTS_BY_EVENTS + CUTS_BY_TIME + 2, sizeof *cuts);
	size_t count = 1, block_count = 0;

	if (periods->input->trace->file_count == 1) {
		uint64_t *times = block_times(periods, &block_count);

		for (size_t at = 0; block_count && at < CUTS_BY_EVENTS; at++)
			cuts[count++] = times[at * block_count / CUTS_BY_EVENTS];
		for (size_t at = 1; step && at < CUTS_BY_TIME; at++)
			cuts[count++] = totals->first_ns + at * step;
		free(times);
	}
	cuts[count++] = UINT64_MAX;
	qsort(cuts, count, sizeof *cuts, earliest_first);
	for (size_t at = 1; at < count; at++)
		if (cuts[at] != cuts[periods->count])
			cuts[++periods->count] = cuts[at];
	periods->cuts = cuts;
	periods->nodes = allocate(2 * periods->count, sizeof *periods->nodes);
}

size_t period_at(const struct periods *periods, uint64_t ns)
{
	size_t low = 0;

	for (size_t high = periods->count - 1; low < high;) {
		const size_t middle = high - (high - low) / 2;

		if (periods->cuts[middle] <= ns)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

void periods_add_node(struct periods *periods, size_t node)
{
	if (node >= periods->count || periods->nodes[node].size) {
		sums_add_encoded(&periods->sums, &periods->nodes[node]);
		return;
	}
	periods_add_node(periods, 2 * node);
	periods_add_node(periods, 2 * node + 1);
}

/* Keeps a node only if that halves the reading, so all of them take no more than the periods do. */
static void join_nodes(struct periods *periods)
{
	size_t *bytes_to_read = allocate(2 * periods->count, sizeof *bytes_to_read);

	for (size_t node = 2 * periods->count - 1; node; node--) {
		struct buffer *own = &periods->nodes[node];

		if (node < periods->count) {
			bytes_to_read[node] = bytes_to_read[2 * node] + bytes_to_read[2 * node + 1];
			periods_add_node(periods, node);
			sums_encode(&periods->sums, own);
			sums_clear(&periods->sums);
			if (own->size > bytes_to_read[node] / 2)
				buffer_free(own);
		}
		if (own->size)
			bytes_to_read[node] = own->size;
	}
	free(bytes_to_read);
}

static int by_start(const void *left, const void *right)
{
	return order_of(((const struct timed_call *)left)->place.start_ns,
			((const struct timed_call *)right)->place.start_ns);
}

/* Joins the periods in pairs. A call that crossed only the cut between two goes into their sums. */
static void halve(struct periods *periods)
{
	const size_t before = periods->count, listed = periods->crossing_count;
	struct buffer *old = periods->nodes + before;
	struct timed_call *calls = periods->crossing;
	size_t next = 0;

	if (listed)
		qsort(calls, listed, sizeof *calls, by_start);
	periods->count -= before / 2;
	periods->bytes = periods->crossing_count = 0;
	for (size_t at = 0; at < periods->count; at++) {
		const size_t end = least(2 * at + 2, before);
		const uint64_t end_ns = periods->cuts[end];
		struct buffer *joined = &periods->nodes[periods->count + at];

		for (size_t part = 2 * at; part < end; part++) {
			sums_add_encoded(&periods->sums, &old[part]);
			buffer_free(&old[part]);
		}
		for (; next < listed && calls[next].place.start_ns < end_ns; next++) {
			if (calls[next].place.end_ns < end_ns)
				sums_add_call(&periods->sums, &calls[next]);
			else
				calls[periods->crossing_count++] = calls[next];
		}
		sums_encode(&periods->sums, joined);
		sums_clear(&periods->sums);
		periods->bytes += joined->size;
		periods->cuts[at] = periods->cuts[2 * at];
	}
	periods->cuts[periods->count] = UINT64_MAX;
}

static void end_period(struct periods *periods, uint64_t since_ns)
{
	if (!periods->sums.listed_paths.count && !periods->sums.listed_functions.count)
		return;

	struct buffer *node = &periods->nodes[periods->count + period_at(periods, since_ns)];

	periods->bytes -= node->size;
	sums_encode(&periods->sums, node);
	sums_clear(&periods->sums);
	periods->bytes += node->size;
	if ((periods->bytes > MOST_BYTES || periods->crossing_count > MOST_CROSSING) &&
	    periods->count > 1)
		halve(periods);
}

static void begin_period(struct sweep *sweep, uint64_t ns)
{
	const struct periods *periods = sweep->context;
	const size_t period = period_at(periods, ns);

	sweep->since_ns = periods->cuts[period];
	sweep->until_ns = periods->cuts[period + 1];
}

static void next_period(struct sweep *sweep)
{
	end_period(sweep->context, sweep->since_ns);
	begin_period(sweep, sweep->until_ns);
}

static void add_crossing(struct sweep *sweep, const struct timed_call *call)
{
	struct periods *periods = sweep->context;

	periods->crossing = reserve(periods->crossing, &periods->crossing_capacity,
				    periods->crossing_count + 1, sizeof *call);
	periods->crossing[periods->crossing_count++] = *call;
}

static void add_pause(struct sweep *sweep, const struct trace_point *point)
{
	struct periods *periods = sweep->context;

	periods->pauses = reserve(periods->pauses, &periods->pause_capacity,
				  periods->pause_count + 1, sizeof *periods->pauses);

	struct pause *pause = &periods->pauses[periods->pause_count++];

	*pause = (struct pause){ point->ns, point->value, 0 };
	if (pause > periods->pauses + periods->first_pauses[sweep->thread])
		pause->earlier_ns = pause[-1].earlier_ns + pause[-1].length_ns;
}

void periods_build(struct periods *periods, struct input *input, const struct stats *stats,
		   struct pool *pool)
{
	const struct trace *trace = input->trace;
	struct sweep sweep = { .sums = &periods->sums,
			       .paths = &periods->paths,
			       .next_period = next_period,
			       .crossing = add_crossing,
			       .pause = add_pause,
			       .context = periods };

	*periods = (struct periods){
		.input = input,
		.stats = stats,
		.pool = pool,
		.paths.pool = pool,
		.sums = sums_start(pool, trace->function_count),
		.first_pauses = allocate(trace->thread_count + 1, sizeof *periods->first_pauses),
	};
	choose_cuts(periods);
	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		begin_period(&sweep, stats->threads[thread].totals.first_ns);
		sweep_thread(&sweep, input, thread);
		end_period(periods, sweep.since_ns);
		periods->first_pauses[thread + 1] = periods->pause_count;
	}
	join_nodes(periods);
	periods->has_resumed = sweep.has_resumed;
	periods->add_up = !sweep.has_resumed && !input->selection.min_duration_ns;
}

void periods_free(struct periods *periods)
{
	for (size_t node = 0; node < 2 * periods->count; node++)
		buffer_free(&periods->nodes[node]);
	free(periods->nodes);
	free(periods->cuts);
	free(periods->crossing);
	free(periods->pauses);
	free(periods->first_pauses);
}
