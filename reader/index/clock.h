/* Turns a file's ticks into nanoseconds. */
#ifndef LUGE_READER_INDEX_CLOCK_H
#define LUGE_READER_INDEX_CLOCK_H

#include <stdint.h>

/* No time is later, so that sums and differences of times cannot overflow. */
#define LATEST_NS (UINT64_C(1) << 60)

struct file_clock {
	uint64_t start_ticks;
	uint64_t tick_length; /* in 2^-32 ns */
	uint64_t most_ticks;  /* as many as fit in LATEST_NS */
};

static inline uint64_t ticks_to_ns(uint64_t ticks, uint64_t tick_length)
{
	return (uint64_t)((unsigned __int128)ticks * tick_length >> 32);
}

/* Gives the same, and needs no pair of registers for a wide product. */
static inline uint64_t few_ticks_to_ns(uint32_t ticks, uint64_t tick_length)
{
	return ticks * (tick_length >> 32) + ((uint64_t)ticks * (uint32_t)tick_length >> 32);
}

static inline uint64_t clock_duration(const struct file_clock *clock, uint64_t ticks)
{
	return ticks_to_ns(ticks < clock->most_ticks ? ticks : clock->most_ticks,
			   clock->tick_length);
}

/* The time since the start of the file; 0 for anything earlier. */
static inline uint64_t clock_instant(const struct file_clock *clock, uint64_t ticks)
{
	return ticks > clock->start_ticks ? clock_duration(clock, ticks - clock->start_ticks) : 0;
}

#endif
