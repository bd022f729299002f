/* Frames that left the stack without an exit. They were unwound, or belong to a coroutine that will
 * be resumed. Only later events can tell, so all are kept as suspended, up to a limit at which the
 * oldest is evicted. */
#ifndef LUGE_READER_CALLS_SUSPENDED_H
#define LUGE_READER_CALLS_SUSPENDED_H

#include "common/fiber_stack.h"
#include "common/format.h"
#include "reader/calls/calls.h"

enum {
	MOST_SUSPENDED = 1 << 22,
	MOST_ALIKE = 1 << 17, /* beyond this, a frame evicts an older one in the same place */
};

/* Whether frames stood on another stack than the calls around them. */
enum separation { SAME_STACK, MAYBE_OTHER_STACK, OTHER_STACK };

struct suspended_link {
	uint32_t older;
	uint32_t newer;
};

/* Frames are known by their slot, and 0 is none. */
struct suspended_frame {
	uint64_t serial;
	uint32_t position;
	uint32_t id;
	uint32_t outer; /* its caller and its callee, while they are suspended too */
	uint32_t inner;
	struct luge_fiber_call root; /* the outermost of those that were suspended with it */
	uint32_t host_id;            /* the function that the root stood on, or 0 */
	struct suspended_link by_age;
	struct suspended_link by_exit; /* among those whose exits look the same */
	enum separation separation;
	uint32_t next_free; /* in a slot that is not in use */
};

/* All zero but for `calls` is empty. */
struct suspended {
	struct calls *calls;           /* is told of the frames that are abandoned */
	struct suspended_frame *slots; /* [0] is the head of the circular `by_age` list */
	size_t capacity;
	uint32_t used;
	uint32_t count;
	uint32_t first_free;
	uint32_t id_bits;
	struct hash_map by_exit;
	struct hash_map by_position; /* innermost frames that are not SAME_STACK */
};

/* Suspends the frame as the caller of `frame.inner`, if that is not 0. Returns its slot. */
uint32_t suspended_add(struct suspended *suspended, struct suspended_frame frame);

void suspended_remove(struct suspended *suspended, uint32_t slot);

/* Exits are written with this many id bits from now on. Takes time linear in `count`. */
void suspended_set_id_bits(struct suspended *suspended, uint32_t id_bits);

/* The latest frame that this exit could belong to. */
uint32_t suspended_find_exit(const struct suspended *suspended, uint32_t head);

/* What each step of suspended_find_caller() covers. A stack holds at least two of them. */
enum { CALLER_STEP = 1024 };

/* The nearest innermost frame on another stack that lies above the position, by `reach` at most. */
uint32_t suspended_find_caller(const struct suspended *suspended, uint32_t position,
			       uint32_t reach);

/* Abandons all frames. */
void suspended_clear(struct suspended *suspended);

/* What the head of the frame's exit is, but for the bit that tells a tail call. */
static inline uint32_t exit_head(uint32_t id, uint32_t position, uint32_t id_bits)
{
	return luge_tail_head(id << 2, position, luge_exit_check_mask(id_bits));
}

#endif
