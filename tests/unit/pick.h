/* Seeded choices for property tests. */
#ifndef LUGE_TESTS_UNIT_PICK_H
#define LUGE_TESTS_UNIT_PICK_H

#include <stdint.h>

static uint64_t pick_state;

static inline void pick_from_seed(int seed)
{
	pick_state = (uint64_t)seed;
}

/* From 0 to `choices` - 1. */
static inline uint32_t pick(uint32_t choices)
{
	pick_state = pick_state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(pick_state >> 33) % choices;
}

#endif
