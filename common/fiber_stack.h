/* Tells one fiber's stack from the next by positions alone, for the reader and for the runtime's
 * call tree. A fiber is any coroutine with a stack of its own, and its root is its outermost traced
 * call. Positions wrap around, so `a - b` is how far b lies below a. */
#ifndef LUGE_COMMON_FIBER_STACK_H
#define LUGE_COMMON_FIBER_STACK_H

#include <stdbool.h>
#include <stdint.h>

enum {
	LUGE_NEAR_CALLEE = 2048,      /* no other stack fits between calls that are so close */
	LUGE_USUAL_STACK = 16 << 10,  /* few stacks are smaller, and few frames larger */
	LUGE_LARGEST_FRAME = 7 << 20, /* a usual stack has 8 MiB */
	LUGE_LARGEST_FIBER_STACK = 16 << 20,
	LUGE_MOST_STACKS_BETWEEN = 4,
	/* How far below a waiting call its callee is looked for. */
	LUGE_LARGEST_WAITING_FRAME = 64 << 10,
};

struct luge_fiber_call {
	uint32_t id;
	uint32_t position;
};

/* What the fibers of a thread have shown so far. All zero is nothing. */
struct luge_fiber_spacing {
	uint32_t least; /* between two roots */
	struct luge_fiber_call last_root;
};

/* Only roots of one function count. Else a single callee that was taken for a root would make every
 * stack seem as small as its caller's frame. */
static inline void luge_fiber_spacing_note(struct luge_fiber_spacing *spacing,
					   struct luge_fiber_call root)
{
	const uint32_t below = spacing->last_root.position - root.position;
	const uint32_t apart = below < -below ? below : -below;

	if (spacing->last_root.id == root.id && apart > LUGE_NEAR_CALLEE &&
	    (!spacing->least || apart < spacing->least))
		spacing->least = apart;
	spacing->last_root = root;
}

/* Whether a call at `position` cannot be a callee of the one at `caller`. */
static inline bool luge_is_out_of_reach(uint32_t caller, uint32_t position)
{
	return caller - position > LUGE_LARGEST_FRAME;
}

/* Mapped stacks are whole pages apart, which frames seldom are: a buffer of a round size has a
 * return address beside it. */
static inline bool luge_is_pages_apart(uint32_t distance)
{
	return distance % 4096 == 0;
}

/* Those from malloc() have a round size and its header between them. */
static inline bool luge_is_allocations_apart(uint32_t distance)
{
	return distance % 1024 <= 16;
}

/* Whether `position` is as far from `root` as another fiber's root would be. A root with a buffer
 * and nothing else has the size of an allocation. */
static inline bool luge_is_stacks_apart(uint32_t root, uint32_t top, uint32_t position)
{
	const uint32_t depth = root - position;

	if ((int32_t)depth < 0)
		return luge_is_allocations_apart(-depth) && -depth > LUGE_NEAR_CALLEE;
	return depth >= LUGE_USUAL_STACK &&
	       (luge_is_pages_apart(depth) || (top != root && luge_is_allocations_apart(depth)));
}

/* Whether `position` is likely to be off the stack that is in use from `root` down to `top`. */
static inline bool luge_is_off_stack(struct luge_fiber_spacing spacing, uint32_t root, uint32_t top,
				     uint32_t position)
{
	const uint32_t depth = root - position;

	if (depth <= root - top + LUGE_NEAR_CALLEE)
		return false;
	if (luge_is_out_of_reach(top, position))
		return true;
	if (spacing.least <= root - top)
		return luge_is_allocations_apart(depth);
	/* Fibers of other functions may lie between those that gave the spacing. */
	return depth + LUGE_NEAR_CALLEE / 4 >= spacing.least ||
	       (spacing.least % depth == 0 && spacing.least / depth <= LUGE_MOST_STACKS_BETWEEN);
}

/* Whether the entry begins another fiber like the one from `root` to `top`, and is no recursion
 * with large frames. It takes more to tell so if `root` may be on the thread's own stack. */
static inline bool luge_is_sibling_fiber(struct luge_fiber_call root, struct luge_fiber_call top,
					 struct luge_fiber_call entry, bool is_on_fiber)
{
	const uint32_t depth = root.position - entry.position;

	if (entry.id != root.id || depth <= root.position - top.position + LUGE_NEAR_CALLEE)
		return false;
	if (!is_on_fiber && depth + LUGE_LARGEST_FIBER_STACK > 2 * LUGE_LARGEST_FIBER_STACK)
		return false;
	if ((int32_t)depth < 0)
		return is_on_fiber ||
		       (-depth >= LUGE_USUAL_STACK && luge_is_allocations_apart(-depth));
	if (top.id == entry.id)
		return is_on_fiber && luge_is_pages_apart(depth);
	if (is_on_fiber)
		return depth >= LUGE_USUAL_STACK || luge_is_allocations_apart(depth);
	return top.position - entry.position >= LUGE_USUAL_STACK - 2 * LUGE_NEAR_CALLEE &&
	       luge_is_stacks_apart(root.position, top.position, entry.position);
}

#endif
