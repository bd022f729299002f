/* What the builder and its helpers all read from a record. */
#ifndef LUGE_READER_CALLS_RECORDS_H
#define LUGE_READER_CALLS_RECORDS_H

#include "reader/base/order.h"
#include "reader/calls/frames.h"

/* The times of records whose low halves lie from `first` to `first + span`. */
struct time_line {
	int64_t epoch; /* at a low half of 0, which can be before the trace began */
	uint64_t tick_length;
	uint32_t first;
	uint32_t span;
};

/* The line that holds for this low half, in the cursor's epoch. */
static inline struct time_line time_line_at(const struct cursor *cursor, uint32_t low)
{
	const struct trace_clock *clock = cursor->clock;
	const uint64_t epoch = (uint64_t)cursor->time_high << 32;
	const struct clock_piece *piece = clock_piece_at(clock, epoch | low);
	const uint64_t last = piece + 1 < clock->pieces + clock->piece_count
				      ? piece[1].from_ticks - 1
				      : UINT64_MAX;
	const uint32_t first = (uint32_t)greatest(piece->from_ticks, epoch);

	return (struct time_line){ clock_piece_ns(piece, epoch), piece->tick_length, first,
				   (uint32_t)least(last, epoch | UINT32_MAX) - first };
}

static inline uint64_t time_of(struct time_line line, uint32_t low, uint64_t earliest)
{
	const int64_t ns = line.epoch + (int64_t)few_ticks_to_ns(low, line.tick_length);

	return ns > (int64_t)earliest ? (uint64_t)ns : earliest;
}

/* A record that was cut short has a time of 0, and so gets that of the one before it. */
static inline uint64_t record_ns(const struct stack *stack, const uint32_t low)
{
	return low ? time_of(time_line_at(&stack->cursor, low), low, stack->now) : stack->now;
}

static inline void advance_time(struct stack *stack, uint64_t ns)
{
	stack->before = stack->now;
	stack->now = ns;
}

static inline bool is_argument(const uint32_t *record)
{
	return *record == luge_other_head(LUGE_RECORD_ARGUMENT, LUGE_ARGUMENT_WORDS);
}

#endif
