/* Not done on Darwin: see docs/platforms.md. */
#include "runtime/features/when/unwinding.h"

void luge_hook_unwinding(void)
{
}
