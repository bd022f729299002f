/* Rebuilds a thread's stack from entries and exits that need not nest.
 *
 * An entry just below the innermost frame is its callee, and an exit that matches that frame ends
 * it: fast_path.c handles those itself. Anything else is settled here, by the positions of the
 * frames. */
#ifndef LUGE_READER_CALLS_STACK_H
#define LUGE_READER_CALLS_STACK_H

#include "reader/calls/frames.h"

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

/* Gets the stack ready for an exit with no entry. Returns whether it ends a call that enclosed
 * every frame so far. */
bool stack_place_unmatched(struct stack *stack, uint32_t head);

#endif
