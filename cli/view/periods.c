#include "cli/view/periods.h"

#include "cli/core/memory.h"
#include "reader/index/stream.h"

#include <stdlib.h>

enum {
	/* Cuts that share the events evenly keep the reading short. Those that share the time evenly
	 * are for a page with no server, which can only round a window to them. */
	CUTS_BY_EVENTS = 1024,
	CUTS_BY_TIME = 64,
	MOST_BYTES = 40 << 20,
	MOST_ENCODED_PERIODS = 256,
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

/* The sum of one or two neighbours. */
static struct buffer join(struct sums *scratch, const struct buffer *parts, size_t count)
{
	struct buffer joined = { 0 };

	for (size_t at = 0; at < count; at++)
		sums_add_encoded(scratch, &parts[at]);
	sums_encode(scratch, &joined);
	sums_clear(scratch);
	return joined;
}

/* The list of crossing calls stays right: it may hold more than it must. */
static void halve(struct periods *periods)
{
	const size_t before = periods->count;
	struct buffer *old = periods->nodes + before;

	periods->count -= before / 2;
	periods->bytes = 0;
	for (size_t at = 0; at < periods->count; at++) {
		const size_t parts = least(2, before - 2 * at);
		const struct buffer joined = join(&periods->sums, &old[2 * at], parts);

		for (size_t part = 0; part < parts; part++)
			buffer_free(&old[2 * at + part]);
		periods->nodes[periods->count + at] = joined;
		periods->cuts[at] = periods->cuts[2 * at];
		periods->bytes += joined.size;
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
	if (periods->bytes > MOST_BYTES && periods->count > 1)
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
	for (size_t node = periods->count - 1; node; node--)
		periods->nodes[node] = join(&periods->sums, &periods->nodes[2 * node], 2);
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

/* The time that the thread has spent in pauses by then. */
static uint64_t paused_by(const struct periods *periods, uint32_t thread, uint64_t ns)
{
	size_t low = periods->first_pauses[thread];

	for (size_t high = periods->first_pauses[thread + 1]; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (periods->pauses[middle].ns <= ns)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == periods->first_pauses[thread])
		return 0;

	const struct pause *last = &periods->pauses[low - 1];

	return last->earlier_ns + least(last->length_ns, ns - last->ns);
}

/* A call that meets the window, as a walk of the window has it. */
static struct timed_call clip(const struct periods *periods, struct timed_call call,
			      struct window window)
{
	struct call_place *place = &call.place;

	if (place->start_ns >= window.from_ns && place->end_ns <= window.to_ns)
		return call;
	if (place->start_ns < window.from_ns) {
		place->start_ns = window.from_ns;
		call.flags = (call.flags & ~(uint32_t)CALL_TRUE_START) | CALL_NO_ENTRY;
		call.earlier_ns = 0;
	}
	if (place->end_ns > window.to_ns) {
		place->end_ns = window.to_ns;
		call.flags |= CALL_OPEN;
	}
	call.duration_ns = place->end_ns - paused_by(periods, place->thread, place->end_ns) -
			   (place->start_ns - paused_by(periods, place->thread, place->start_ns));
	return call;
}

static void add_periods(struct periods *periods, size_t first, size_t end)
{
	for (first += periods->count, end += periods->count; first < end; first /= 2, end /= 2) {
		if (first % 2)
			sums_add_encoded(&periods->sums, &periods->nodes[first++]);
		if (end % 2)
			sums_add_encoded(&periods->sums, &periods->nodes[--end]);
	}
}

/* Reads the window, and adds the calls that lie within the period from `since_ns` to `until_ns`. */
static void add_walk(struct periods *periods, struct window window, uint64_t since_ns,
		     uint64_t until_ns)
{
	struct sweep sweep = { .sums = &periods->sums,
			       .paths = &periods->paths,
			       .joins_slices = periods->has_resumed,
			       .since_ns = since_ns,
			       .until_ns = until_ns };

	window_choose(periods->input, window);
	for (size_t thread = 0; thread < periods->stats->thread_count; thread++) {
		const struct walk_totals *totals = &periods->stats->threads[thread].totals;

		if (window_meets(window, totals->first_ns, totals->last_ns))
			sweep_thread(&sweep, periods->input, thread);
	}
	window_choose(periods->input, ALL_TIME);
}

const struct sums *periods_sum(struct periods *periods, struct window window)
{
	const size_t first = window.from_ns ? period_at(periods, window.from_ns - 1) + 1 : 0;
	const size_t end =
		window.to_ns == UINT64_MAX ? periods->count : period_at(periods, window.to_ns);
	const uint64_t first_ns = periods->cuts[first], end_ns = periods->cuts[end];
	const bool is_all = !first && end == periods->count;

	sums_clear(&periods->sums);
	if (first >= end || (is_all ? periods->has_resumed : !periods->add_up)) {
		add_walk(periods, window, 0, UINT64_MAX);
		return &periods->sums;
	}
	if (window.from_ns < first_ns)
		add_walk(periods, (struct window){ window.from_ns, first_ns }, 0, first_ns);
	add_periods(periods, first, end);
	for (size_t at = 0; at < periods->crossing_count; at++) {
		const struct timed_call *call = &periods->crossing[at];

		if (call->place.start_ns < end_ns && call->place.end_ns >= first_ns) {
			const struct timed_call clipped = clip(periods, *call, window);

			sums_add_call(&periods->sums, &clipped);
		}
	}
	if (end < periods->count)
		add_walk(periods, (struct window){ end_ns, window.to_ns }, end_ns, UINT64_MAX);
	return &periods->sums;
}

/* The first period of the group that holds that time. */
static size_t group_at(const struct periods *periods, size_t stride, uint64_t ns)
{
	return period_at(periods, ns) / stride * stride;
}

/* It comes with its duration in each group that it touches. */
static void encode_crossing(const struct periods *periods, size_t stride,
			    const struct timed_call *call, struct buffer *out)
{
	const struct call_place *place = &call->place;

	put_varint(out, call->function + 1);
	put_varint(out, call->flags);
	put_varint(out, call->earlier_ns);
	put_varint(out, place->thread);
	put_varint(out, place->depth);
	put_varint(out, place->start_ns);
	put_varint(out, place->end_ns - place->start_ns);
	for (size_t first = group_at(periods, stride, place->start_ns);
	     first <= group_at(periods, stride, place->end_ns); first += stride) {
		const struct window group = { periods->cuts[first],
					      periods->cuts[least(first + stride, periods->count)] };

		put_varint(out, clip(periods, *call, group).duration_ns);
	}
}

static void encode_groups(struct periods *periods, size_t stride, struct buffer *out)
{
	put_varint(out, (periods->count + stride - 1) / stride);
	for (size_t first = 0; first < periods->count; first += stride) {
		const size_t end = least(first + stride, periods->count);

		sums_clear(&periods->sums);
		add_periods(periods, first, end);
		for (size_t at = 0; at < periods->crossing_count; at++)
			if (periods->crossing[at].place.start_ns >= periods->cuts[first] &&
			    periods->crossing[at].place.end_ns < periods->cuts[end])
				sums_add_call(&periods->sums, &periods->crossing[at]);
		put_varint(out, periods->cuts[first]);
		sums_encode(&periods->sums, out);
	}
	for (size_t at = 0; at < periods->crossing_count; at++) {
		const struct timed_call *call = &periods->crossing[at];

		if (group_at(periods, stride, call->place.start_ns) !=
		    group_at(periods, stride, call->place.end_ns))
			encode_crossing(periods, stride, call, out);
	}
	put_varint(out, 0);
}

void periods_encode(struct periods *periods, size_t most_bytes, struct buffer *out)
{
	const size_t start = out->size;

	for (size_t stride = periods->count / MOST_ENCODED_PERIODS + 1; stride < periods->count;) {
		encode_groups(periods, stride, out);
		if (out->size - start <= most_bytes)
			return;
		stride = stride * (out->size - start) / greatest(most_bytes, 1) + 1;
		out->size = start;
	}
	put_varint(out, 0);
	put_varint(out, 0);
}
