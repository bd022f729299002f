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

/* For qsort(): below 0, 0 or above 0. */
static inline int order_of(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

#endif
