/* Finds a call tree's open calls for an event that does not simply nest: calls have been unwound,
 * or the thread has gone to another stack. Sled code.
 *
 * One fiber at most stands on the thread's own stack, and the others wait. A signal handler on an
 * alternate stack is nested in the call of the thread's own that it interrupts. */
#ifndef LUGE_RUNTIME_STORE_CALLTREE_STACK_H
#define LUGE_RUNTIME_STORE_CALLTREE_STACK_H

#include "runtime/store/calltree_state.h"

/* Leaves the entry's caller innermost. */
void luge_calltree_find_caller(struct luge_calltree *tree, struct luge_fiber_call entry);

/* Leaves the call that the exit ends innermost. Returns false if it is unknown. */
bool luge_calltree_find_call(struct luge_calltree *tree, struct luge_fiber_call exit);

#endif
