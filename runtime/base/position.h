/* What the stack position of a new call says about the calls that are open. A position is the low
 * half of the stack pointer, so another stack can seem to lie anywhere, however far off it is. */
#ifndef LUGE_RUNTIME_BASE_POSITION_H
#define LUGE_RUNTIME_BASE_POSITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	LUGE_LARGEST_STACK = 64 << 20,
	LUGE_LARGE_FRAME = 256 << 10,
	LUGE_SMALL_FRAME = 4 << 10, /* no other stack fits in so little */
	LUGE_CALLS_SEARCHED = 64,
};

/* The positions of the open calls, `stride` bytes apart and the outermost first. There must be
 * one at least. */
struct luge_positions {
	const uint32_t *first;
	size_t stride;
	uint32_t depth;
};

static inline uint32_t luge_position_at(struct luge_positions calls, uint32_t index)
{
	return *(const uint32_t *)((const char *)calls.first + index * calls.stride);
}

/* Whether the innermost call lies at or below `position` on the same stack, and so was left without
 * an exit. What lies above the outermost call is on another stack. */
static inline bool luge_position_unwinds(struct luge_positions calls, uint32_t position)
{
	const uint32_t innermost = luge_position_at(calls, calls.depth - 1);

	if (position - innermost >= LUGE_LARGEST_STACK)
		return false;
	if ((int32_t)(position - *calls.first) <= LUGE_SMALL_FRAME)
		return true;
	return (int32_t)(innermost - *calls.first) > LUGE_SMALL_FRAME &&
	       position - innermost < LUGE_LARGE_FRAME;
}

static inline uint32_t luge_positions_apart(uint32_t a, uint32_t b)
{
	return a - b < b - a ? a - b : b - a;
}

/* Whether `position` is on the stack of an outer call and not on the innermost one's, as after a
 * longjmp out of a signal handler that has a stack of its own. */
static inline bool luge_position_returns(struct luge_positions calls, uint32_t position)
{
	const uint32_t innermost = luge_position_at(calls, calls.depth - 1);

	/* The usual entry is just below its caller, or further below one that is on the first
	 * stack. */
	if (innermost - position <= LUGE_SMALL_FRAME ||
	    (innermost - position < LUGE_LARGE_FRAME &&
	     *calls.first - innermost < LUGE_LARGEST_STACK))
		return false;

	const uint32_t apart = luge_positions_apart(innermost, position);

	for (uint32_t i = 2; i <= calls.depth && i <= LUGE_CALLS_SEARCHED; i++) {
		const uint32_t outer = luge_position_at(calls, calls.depth - i);

		if (luge_positions_apart(outer, position) < apart &&
		    outer + LUGE_SMALL_FRAME - position < LUGE_LARGE_FRAME)
			return true;
	}
	return false;
}

/* Whether an entry at `position` shows that the innermost call is no caller of it. */
static inline bool luge_position_ends_call(struct luge_positions calls, uint32_t position)
{
	return luge_position_unwinds(calls, position) || luge_position_returns(calls, position);
}

#endif
