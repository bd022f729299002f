/* Frames that left the stack without an exit. They were unwound, or belong to a coroutine that will
 * come back; only time can tell, so they are kept, the oldest making way for new ones. */
#ifndef LUGE_CLI_TRACE_PARKING_H
#define LUGE_CLI_TRACE_PARKING_H

#include "cli/trace/calls.h"
#include "common/format.h"

enum { MOST_PARKED = 1 << 17 };

/* How sure it is that frames stood on another stack than the calls around them. */
enum apartness { SAME_STACK, MAYBE_APART, APART };

struct parked_link {
	uint32_t older;
	uint32_t newer;
};

/* Frames are known by their slot, and 0 is none. */
struct parked_frame {
	uint64_t serial;
	uint32_t position;
	uint32_t id;
	uint32_t outer; /* its caller and its callee, while they are parked too */
	uint32_t inner;
	struct parked_link by_age;
	struct parked_link by_exit; /* among those whose exits look the same */
	enum apartness apartness;
};

/* All zero but for `calls` is empty. */
struct parking {
	struct calls *calls;        /* is told of the frames that are given up */
	struct parked_frame *slots; /* [0] closes the ring of ages */
	size_t capacity;
	uint32_t used;
	uint32_t count;
	uint32_t first_free; /* linked by `inner` */
	uint32_t id_bits;
	struct index by_exit;
	struct index by_position; /* innermost frames that are not SAME_STACK */
};

/* Parks the frame as the caller of `frame.inner`, if that is not 0. Returns its slot. */
uint32_t parking_add(struct parking *parking, struct parked_frame frame);

void parking_remove(struct parking *parking, uint32_t slot);

/* Exits are written with this many id bits from now on. Takes time for every frame. */
void parking_set_id_bits(struct parking *parking, uint32_t id_bits);

/* The latest frame that this exit could belong to. */
uint32_t parking_find_exit(const struct parking *parking, uint32_t head);

/* The innermost frame on another stack of which a call at this position would be a callee. */
uint32_t parking_find_caller(const struct parking *parking, uint32_t position);

/* Gives up all frames. */
void parking_clear(struct parking *parking);

/* What the head of the frame's exit is, but for the bit that tells a tail call. */
static inline uint32_t exit_head(uint32_t id, uint32_t position, uint32_t id_bits)
{
	return luge_exit_check(position, id_bits) | id << 2 | LUGE_KIND_TAIL;
}

#endif
