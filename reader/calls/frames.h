/* The frames of a thread's stack, as far as it has been read. Frames that lie close together form a
 * segment, which stands for one stretch of real stack; a signal handler on an alternate stack or a
 * fiber makes a new segment on top. */
#ifndef LUGE_READER_CALLS_FRAMES_H
#define LUGE_READER_CALLS_FRAMES_H

#include "reader/blocks/cursor.h"
#include "reader/calls/fibers.h"
#include "reader/calls/suspended.h"
#include "reader/index/ids.h"

/* A frame this close below another is its callee, since no other stack fits between them. */
enum { NEAR = LUGE_NEAR_CALLEE };

enum {
	FAR = 256 << 10,    /* frames further apart than this are taken to be on two stacks */
	SIGNAL_FRAME = 512, /* the least that lies between a handler and anything else */
	LOOK_AHEAD = 4096,  /* records */
};

/* What each word that is read adds to `search_budget`. */
enum { BUDGET_PER_WORD = 16 };

struct frame {
	uint32_t position;
	uint32_t id;
	uint32_t base;  /* the depth of the outermost frame of its segment */
	uint16_t reach; /* NEAR, or 0 if every callee must go through stack_enter() */
	bool is_switched;
	bool lacks_position; /* `position` is made up, and any exit with its id matches */
};

struct stack {
	/* Calls that began before the events, then one for each frame. */
	struct calls calls;
	struct frame *frames; /* [0] is no frame, and [depth] is the innermost */
	size_t depth;
	size_t capacity;
	struct cursor cursor; /* just past the current record */
	uint64_t now;         /* the time of that record */
	uint64_t before;      /* and of the one before it */
	uint64_t last_serial; /* of the calls entered so far */
	const struct id_map *ids;
	const struct process_ids *process;
	bool has_ended; /* the thread was gone before its process */
	struct suspended suspended;
	struct fibers *fibers;
	/* The latest frame that a callee's entry has brought back, until it is suspended again. If
	 * it goes otherwise, it has returned, and so was alive. A depth of 0 is none. */
	struct {
		size_t depth;
		uint64_t serial;
	} revived;
	struct pool *lasting;      /* holds what they learn */
	struct hash_map stray_ids; /* that have had an exit with no entry since the last gap */
	/* Steps left for searches. Each event adds some, so that reading takes linear time. */
	int64_t search_budget;
};

/* Adds a frame, but not its call. A position of 0 is unknown. A fiber's root begins a segment. */
void stack_push(struct stack *stack, uint32_t id, uint32_t position, bool is_root);

/* The depth of the innermost frame of the segment that holds the position, given some slack above
 * and below it; 0 if none does. */
size_t stack_find_segment(const struct stack *stack, uint32_t position, uint32_t above,
			  uint32_t below);

/* How many frames stay if the segment that ends at `top` is unwound to the position. */
size_t stack_frames_above(const struct stack *stack, size_t top, uint32_t position);

/* Learns that there are fibers if the `revived` frame has returned. */
void stack_check_revived(struct stack *stack);

/* Its suspended frames, made ready for a search by exit. */
struct suspended *stack_suspended(struct stack *stack);

/* Suspends all frames but the outermost `kept`. `most` caps the separation that the first of them
 * is taken to have from those that stay. */
void stack_drop(struct stack *stack, size_t kept, enum separation most);

/* Drops the innermost frames while they are of functions that were switched off in mid-call. */
void stack_drop_switched(struct stack *stack);

/* Whether `lower` lies below `upper`, by `reach` at most. Positions wrap around. */
static inline bool is_below(uint32_t lower, uint32_t upper, uint32_t reach)
{
	return upper - lower - 1 < reach;
}

static inline struct trace_call *call_of(const struct stack *stack, size_t depth)
{
	return &stack->calls.stack[stack->calls.depth - (stack->depth - depth)].call;
}

static inline struct luge_fiber_call fiber_call(const struct frame *frame)
{
	return (struct luge_fiber_call){ frame->id, frame->position };
}

static inline bool has_role(const struct stack *stack, uint32_t id, enum fiber_role role)
{
	return fibers_give_role(stack->fibers, id, role);
}

static inline uint32_t exit_id(const struct stack *stack, uint32_t head)
{
	return (head & ~luge_exit_check_mask(stack->cursor.id_bits)) >> 2;
}

static inline uint32_t exit_flags(uint32_t head)
{
	return (head & 3) == LUGE_KIND_TAIL ? CALL_TAIL : 0;
}

/* The time that the trace gives for a switch and the patching itself are at most this far apart. */
#define SWITCH_SLACK_NS 10000000

#endif
