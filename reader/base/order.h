/* Comparing numbers. */
#ifndef LUGE_READER_BASE_ORDER_H
#define LUGE_READER_BASE_ORDER_H

#include <stdint.h>

static inline uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t greatest(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* How much two ranges have in common. */
static inline uint64_t overlap(uint64_t start, uint64_t end, uint64_t other_start,
			       uint64_t other_end)
{
	const uint64_t from = greatest(start, other_start);

	return greatest(least(end, other_end), from) - from;
}

/* For qsort(): below 0, 0 or above 0. */
static inline int order_of(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

#endif
