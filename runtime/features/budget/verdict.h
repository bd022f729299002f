/* The decision that a function is to stay unpatched until some time. It fits in 28 bits: how often
 * the function has had to go, above the time on the monotonic clock, which all processes share.
 * A number with no strikes is no verdict. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_VERDICT_H
#define LUGE_RUNTIME_FEATURES_BUDGET_VERDICT_H

#include "common/clock.h"

#include <stdbool.h>

enum {
	LUGE_VERDICT_BITS = 28,
	LUGE_VERDICT_TIME_BITS = 24,
	LUGE_VERDICT_TIME_MASK = (1 << LUGE_VERDICT_TIME_BITS) - 1,
	LUGE_VERDICT_SECOND = 15,
	/* The first lasts a second, and each later one twice as long. */
	LUGE_MOST_STRIKES = 10,
	LUGE_LONGEST_VERDICT = LUGE_VERDICT_SECOND << (LUGE_MOST_STRIKES - 1),
};

/* In steps of 67 ms. What a verdict keeps of it wraps round in 13 days. */
static inline uint32_t luge_verdict_now(void)
{
	return (uint32_t)(luge_monotonic_ns() >> 26);
}

static inline uint32_t luge_verdict_strikes(uint32_t verdict)
{
	return verdict >> LUGE_VERDICT_TIME_BITS;
}

/* The next for a function that has had `strikes`. */
static inline uint32_t luge_verdict_after(uint32_t strikes, uint32_t now)
{
	const uint32_t doublings = strikes < LUGE_MOST_STRIKES ? strikes : LUGE_MOST_STRIKES - 1;
	const uint32_t until = now + ((uint32_t)LUGE_VERDICT_SECOND << doublings);

	return (doublings + 1) << LUGE_VERDICT_TIME_BITS | (until & LUGE_VERDICT_TIME_MASK);
}

/* How much longer it holds; 0 if it does not. The margin is for a `now` that was read before the
 * verdict was made. */
static inline uint32_t luge_verdict_left(uint32_t verdict, uint32_t now)
{
	const uint32_t left = (verdict - now) & LUGE_VERDICT_TIME_MASK;

	return luge_verdict_strikes(verdict) && left <= 2 * LUGE_LONGEST_VERDICT ? left : 0;
}

#endif
