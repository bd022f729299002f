/* Follows a thread from one fiber to another, and learns from it: see fibers.h.
 *
 * The first segment is the thread's own stack, unless that is a fiber too. One fiber at most stands
 * on it: when another runs, that one is suspended. */
#ifndef LUGE_READER_CALLS_FIBER_SWITCH_H
#define LUGE_READER_CALLS_FIBER_SWITCH_H

#include "reader/calls/frames.h"

/* For a call that is near no frame. Suspends the running fiber if the call is none of its, and
 * returns true if the call is a waiting one's, which it brings back. */
bool fiber_follow_call(struct stack *stack, struct luge_fiber_call entry);

/* Whether the call is the first of a fiber, once none is running. */
bool fiber_begins(const struct stack *stack, struct luge_fiber_call entry);

/* Brings back the suspended frame that the exit ends. Returns false if there is none. */
bool fiber_follow_exit(struct stack *stack, uint32_t head);

/* Notes an exit with no entry. Returns whether it is that of a fiber that began in another thread
 * or before a gap. Unlike those of the thread's own stack, these come again and again. */
bool fiber_is_stray(struct stack *stack, uint32_t id);

/* For such an exit, unless it encloses every frame. */
void fiber_follow_stray(struct stack *stack, uint32_t id);

#endif
