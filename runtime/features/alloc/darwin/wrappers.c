/* Not done on Darwin: see docs/platforms.md. */
#include "runtime/features/alloc/wrappers.h"

bool luge_wrap_allocator(bool on)
{
	return !on;
}
