#include "reader/calls/waiting.h"

#include "reader/base/order.h"
#include "reader/index/stream.h"

/* The waits are put just ahead of the record, since that is where one that lasted ends. */
static void place(struct stack *stack, struct waits found, bool is_estimate)
{
	const uint64_t since = greatest(stack->before, stack->calls.totals.last_ns);
	const struct waits waits = waits_within(found, stack->now - least(since, stack->now));
	const struct trace_point points[] = {
		{ POINT_BLOCKED, .ns = stack->now - waits_ns(waits), .value = waits.blocked_ns },
		{ POINT_PREEMPTED, .ns = stack->now - waits.preempted_ns,
		  .value = waits.preempted_ns },
		{ POINT_UNPLACED, .ns = stack->now, .value = waits_ns(found) - waits_ns(waits) },
	};

	for (size_t at = 0; at < sizeof points / sizeof *points; at++) {
		struct trace_point point = points[at];

		point.clock_ns = point.ns;
		point.is_estimate = is_estimate;
		if (point.value)
			calls_point(&stack->calls, &point);
	}
}

struct wait_record {
	struct waits waits;
	bool is_estimate;
	uint64_t sampled_ns;
};

static struct wait_record decode(const uint32_t *record)
{
	const uint32_t words = (uint32_t)least(luge_record_words(*record), LUGE_MOST_WAIT_WORDS);
	struct wait_record found = { 0 };

	for (uint32_t at = 2; at + 1 < words; at += 2) {
		const uint64_t word = record_u64(record + at);
		const uint64_t state = word >> LUGE_WAIT_STATE_SHIFT;
		const uint64_t ns = word - (state << LUGE_WAIT_STATE_SHIFT);

		found.waits.blocked_ns += state & LUGE_WAIT_BLOCKED ? ns : 0;
		found.waits.preempted_ns += state & LUGE_WAIT_PREEMPTED ? ns : 0;
		found.sampled_ns += state & LUGE_WAIT_SAMPLED ? ns : 0;
		found.is_estimate |= (state & LUGE_WAIT_ESTIMATED) != 0;
	}
	return found;
}

void waiting_read(struct stack *stack, const uint32_t *record)
{
	const struct wait_record found = decode(record);

	stack_drop_switched(stack);
	place(stack, found.waits, found.is_estimate);
}

uint64_t waiting_sampled_ns(const uint32_t *record, uint64_t stretch_ns)
{
	const struct wait_record found = decode(record);

	return least(found.sampled_ns, stretch_ns - least(waits_ns(found.waits), stretch_ns));
}

static uint64_t part_of(uint64_t ns, uint16_t share)
{
	return (uint64_t)((unsigned __int128)ns * share / UINT16_MAX);
}

void waiting_at_end(struct stack *stack)
{
	const struct stream *stream = stack->cursor.stream;
	const uint64_t ns = stack->now - least(stack->before, stack->now);
	const struct waits found = { part_of(ns, stream->blocked_share),
				     part_of(ns, stream->preempted_share) };

	if (stack->calls.depth)
		place(stack, waits_within(found, ns), found.blocked_ns && found.preempted_ns);
}
