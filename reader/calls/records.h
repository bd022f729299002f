/* What the builder and its fast path both read from a record. */
#ifndef LUGE_READER_CALLS_RECORDS_H
#define LUGE_READER_CALLS_RECORDS_H

#include "reader/blocks/cursor.h"

/* The time at which the low half of the clock was 0, which can be before the trace began. */
static inline int64_t epoch_of(const struct cursor *cursor)
{
	const struct file_clock *clock = &cursor->file->clock;
	const uint64_t ticks = (uint64_t)cursor->time_high << 32;
	const uint64_t start = clock->start_ticks;

	return ticks >= start ? (int64_t)clock_duration(clock, ticks - start)
			      : -(int64_t)clock_duration(clock, start - ticks);
}

/* A record that was cut short has a time of 0, and so gets `earliest` like any step back. */
static inline uint64_t time_of(int64_t epoch, uint32_t low, uint64_t tick_length, uint64_t earliest)
{
	const int64_t ns = epoch + (int64_t)few_ticks_to_ns(low, tick_length);

	return ns > (int64_t)earliest ? (uint64_t)ns : earliest;
}

static inline bool is_argument(const uint32_t *record)
{
	return *record == luge_other_head(LUGE_RECORD_ARGUMENT, LUGE_ARGUMENT_WORDS);
}

#endif
