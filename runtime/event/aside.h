/* The way from the event path into ordinary C. */
#ifndef LUGE_RUNTIME_EVENT_ASIDE_H
#define LUGE_RUNTIME_EVENT_ASIDE_H

#include "runtime/quiet.h"

typedef void luge_aside_work(void *context, struct luge_quiet *quiet);

/* Runs `work` quietly, with every register kept, on a stack of the runtime's own: the thread's may
 * be nearly full. The thread may be anywhere, such as in malloc or a signal handler, so the work
 * must be async-signal-safe and must not take the engine's lock. */
void luge_aside(luge_aside_work *work, void *context);

/* In the child of a fork, frees the stacks that the other threads were on. */
void luge_aside_forget_others(void);

#endif
