#include "cli/view/period_sums.h"

enum { MOST_ENCODED_PERIODS = 256 };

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
			periods_add_node(periods, first++);
		if (end % 2)
			periods_add_node(periods, --end);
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
		const struct window group = {
			periods->cuts[first], periods->cuts[least(first + stride, periods->count)]
		};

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
