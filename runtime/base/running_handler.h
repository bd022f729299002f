/* Whether a thread is inside an XRay handler of the program's, whose own events must not call a
 * handler again.
 *
 * A handler may never return, as when it throws or calls longjmp. So the thread's mark is the stack
 * position of the event that called it, and whatever happens at or above that position shows that
 * the handler has been left. All is sled code. */
#ifndef LUGE_RUNTIME_BASE_RUNNING_HANDLER_H
#define LUGE_RUNTIME_BASE_RUNNING_HANDLER_H

#include "runtime/port/os.h"

/* A position is even, so the mark is never 0. */
static inline void luge_handler_begin(uint32_t position)
{
	luge_os_local()->handler_position = position | 1;
}

static inline void luge_handler_end(void)
{
	luge_os_local()->handler_position = 0;
}

static inline bool luge_handler_may_be_running(void)
{
	return luge_os_local()->handler_position;
}

/* Whether an event at `position` comes from a handler, from what that calls, or from a signal
 * handler that has interrupted it. */
bool luge_handler_encloses(uint32_t position);

/* A longjmp or an exception is taking the thread to a frame whose callees are at `position`. */
void luge_handler_unwound(uint32_t position);

#endif
