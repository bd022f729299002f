#include "runtime/port/peek.h"

#include <mach/mach.h>

void luge_os_peek(const struct luge_peek *peek, bool *is_done)
{
	vm_size_t size = 0;

	*is_done = vm_read_overwrite(mach_task_self(), peek->from, peek->size,
				     (vm_address_t)peek->to, &size) == KERN_SUCCESS;
}
