/* Rebuilds a thread's stack from entries and exits that need not nest.
 *
 * An entry just below the innermost frame is its callee, and an exit that matches that frame ends
 * it: fast_path.c handles those itself. Anything else is settled here, by the positions of the
 * frames. Frames that lie close together form a segment, which stands for one stretch of real
 * stack; a signal handler on an alternate stack or a coroutine makes a new segment on top. */
#ifndef LUGE_READER_CALLS_STACK_H
#define LUGE_READER_CALLS_STACK_H

#include "reader/blocks/cursor.h"
#include "reader/calls/suspended.h"
#include "reader/index/ids.h"

/* A frame this close below another is its callee, since no other stack fits between them. */
enum { NEAR = 2048 };

/* What each word that is read adds to `search_budget`. */
enum { BUDGET_PER_WORD = 16 };

struct frame {
	uint32_t position;
	uint32_t id;
	uint32_t base;  /* the depth of the outermost frame of its segment */
	uint16_t reach; /* NEAR, or 0 if every callee must go through stack_place() */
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
	struct hash_map yield_ids; /* functions in which a coroutine was seen to resume */
	/* Steps left for searches. Each event adds some, so that reading takes linear time. */
	int64_t search_budget;
};

/* Gets the stack ready for a call at this position: drops the frames that it shows to be gone, and
 * brings back a coroutine that it belongs to. */
void stack_place(struct stack *stack, uint32_t position);

/* The same for something that takes no time, such as an allocation. */
void stack_place_point(struct stack *stack, uint32_t position);

/* Drops the frames at or below the position, as LUGE_RECORD_UNWIND tells. */
void stack_unwind(struct stack *stack, uint32_t position);

/* Adds a frame and its call. A position of 0 is unknown. */
void stack_push(struct stack *stack, uint32_t id, uint32_t position, struct trace_call call);

/* Ends the call that the exit belongs to, as `how` says. Returns false if no entry of it is known.
 */
bool stack_exit(struct stack *stack, uint32_t head, uint32_t how);

/* Whether an exit with no entry ends a call that enclosed every frame so far. */
bool stack_exit_is_outermost(struct stack *stack, uint32_t head);

/* Suspends all frames but the outermost `kept`. `most` caps the separation that the first of them
 * is taken to have from those that stay. */
void stack_drop(struct stack *stack, size_t kept, enum separation most);

/* Drops the innermost frames while they are of functions that were switched off in mid-call. */
void stack_drop_switched(struct stack *stack);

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
