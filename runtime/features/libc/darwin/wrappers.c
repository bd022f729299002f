#include "runtime/features/libc/wrappers.h"

bool luge_wrap_libc(bool on)
{
	(void)on;
	return false;
}
