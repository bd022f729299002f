#include "runtime/base/running_handler.h"

#include "runtime/base/position.h"
#include "runtime/base/signal_queue.h"

static bool is_below_mark(uint32_t position, uint32_t farthest)
{
	const uint32_t depth = luge_os_local()->handler_position - (position | 1);

	return depth && depth < farthest;
}

/* The signal stack may lie on either side of the thread's own, at any distance. A thread goes onto
 * it to interrupt a handler, and comes off it only when a handler that ran there is over. */
void luge_handler_unwound(uint32_t position)
{
	const uint32_t mark = luge_os_local()->handler_position;

	if (!mark)
		return;

	const bool is_in_signal = luge_is_on_signal_stack(position);
	const bool is_inside = is_in_signal == luge_is_on_signal_stack(mark)
				       ? is_below_mark(position, LUGE_LARGEST_STACK)
				       : is_in_signal;

	if (!is_inside)
		luge_handler_end();
}

/* A handler's own events are nearly always close below the mark, and need no system call. */
bool luge_handler_encloses(uint32_t position)
{
	if (!is_below_mark(position, LUGE_LARGE_FRAME))
		luge_handler_unwound(position);
	return luge_handler_may_be_running();
}
