/* Rebuilds a thread's stack from entries and exits that need not nest.
 *
 * An entry just below the innermost frame is its callee, and an exit that matches that frame ends
 * it: fast_path.c handles those itself. Anything else is settled here, by the positions of the
 * frames. Frames that lie close together form a segment, which stands for one stretch of real
 * stack; a signal handler on an alternate stack or a coroutine makes a new segment on top.
 *
 * The first segment is the thread's own stack, unless that is a fiber too. One fiber at most stands
 * on it: when another runs, that one is suspended. */
#ifndef LUGE_READER_CALLS_STACK_H
#define LUGE_READER_CALLS_STACK_H

#include "reader/blocks/cursor.h"
#include "reader/calls/fibers.h"
#include "reader/calls/suspended.h"
#include "reader/index/ids.h"

/* A frame this close below another is its callee, since no other stack fits between them. */
enum { NEAR = LUGE_NEAR_CALLEE };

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
	struct pool *lasting;      /* holds what they learn */
	struct hash_map stray_ids; /* that have had an exit with no entry since the last gap */
	/* Steps left for searches. Each event adds some, so that reading takes linear time. */
	int64_t search_budget;
};

/* Adds a frame and its call, after dropping the frames that it shows to be gone and bringing back a
 * fiber that it belongs to. A position of 0 is unknown. */
void stack_enter(struct stack *stack, uint32_t id, uint32_t position, struct trace_call call);

/* Gets the stack ready likewise for something that takes no time, such as an allocation. */
void stack_place_point(struct stack *stack, uint32_t position);

/* Drops the frames at or below the position, as LUGE_RECORD_UNWIND tells. */
void stack_unwind(struct stack *stack, uint32_t position);

/* Ends the call that the exit belongs to, as `how` says. Returns false if no entry of it is known.
 */
bool stack_exit(struct stack *stack, uint32_t head, uint32_t how);

/* Gets the stack ready for an exit with no entry. Returns whether it ends a call that enclosed every
 * frame so far. */
bool stack_place_unmatched(struct stack *stack, uint32_t head);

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
