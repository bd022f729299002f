/* Turns a process's ticks into nanoseconds. */
#ifndef LUGE_READER_INDEX_CLOCK_H
#define LUGE_READER_INDEX_CLOCK_H

#include <stddef.h>
#include <stdint.h>

/* No time is later, so that sums and differences of times cannot overflow. */
#define LATEST_NS (UINT64_C(1) << 60)

/* A straight line through (`ticks`, `ns`), which holds until the next piece begins. */
struct clock_piece {
	uint64_t from_ticks;
	uint64_t ticks;
	int64_t ns;           /* since the start of the file */
	uint64_t tick_length; /* in 2^-32 ns; 0 for ticks that passed while time stood still */
};

struct trace_clock {
	uint64_t tick_length;             /* the usual one, which is not 0 */
	const struct clock_piece *pieces; /* in order; the first is from 0 */
	size_t piece_count;
};

static inline uint64_t ticks_to_ns(uint64_t ticks, uint64_t tick_length)
{
	return (uint64_t)((unsigned __int128)ticks * tick_length >> 32);
}

static inline uint64_t capped_ns(uint64_t ticks, uint64_t tick_length)
{
	const unsigned __int128 ns = (unsigned __int128)ticks * tick_length >> 32;

	return ns < LATEST_NS ? (uint64_t)ns : LATEST_NS;
}

/* Gives the same as ticks_to_ns(), and needs no pair of registers for a wide product. */
static inline uint64_t few_ticks_to_ns(uint32_t ticks, uint64_t tick_length)
{
	return ticks * (tick_length >> 32) + ((uint64_t)ticks * (uint32_t)tick_length >> 32);
}

/* For ticks whose place in time is unknown, as in a profile. */
static inline uint64_t clock_duration(const struct trace_clock *clock, uint64_t ticks)
{
	return capped_ns(ticks, clock->tick_length);
}

static inline const struct clock_piece *clock_piece_at(const struct trace_clock *clock,
						       uint64_t ticks)
{
	size_t low = 0;

	for (size_t high = clock->piece_count; high - low > 1;) {
		const size_t middle = low + (high - low) / 2;

		if (clock->pieces[middle].from_ticks <= ticks)
			low = middle;
		else
			high = middle;
	}
	return &clock->pieces[low];
}

/* The ticks may lie outside the piece, and the time before the start of the file. */
static inline int64_t clock_piece_ns(const struct clock_piece *piece, uint64_t ticks)
{
	const int64_t ns =
		ticks >= piece->ticks
			? piece->ns + (int64_t)capped_ns(ticks - piece->ticks, piece->tick_length)
			: piece->ns - (int64_t)capped_ns(piece->ticks - ticks, piece->tick_length);

	return ns < (int64_t)LATEST_NS ? ns : (int64_t)LATEST_NS;
}

/* The time since the start of the file; 0 for anything earlier, and for 0 ticks. */
static inline uint64_t clock_instant(const struct trace_clock *clock, uint64_t ticks)
{
	const int64_t ns = ticks ? clock_piece_ns(clock_piece_at(clock, ticks), ticks) : 0;

	return ns > 0 ? (uint64_t)ns : 0;
}

#endif
