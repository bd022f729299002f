#include "runtime/port/peek.h"

#include "runtime/port/os.h"

#include <errno.h>
#include <sys/uio.h>

/* qemu-user cannot copy, but checks a signal mask's address before it refuses the rest of the call.
 * Only there could another thread unmap the page in between. */
static bool check_and_copy(const struct luge_peek *peek)
{
	const uintptr_t page = peek->from & -(uintptr_t)LUGE_SMALLEST_PAGE;

	if (!page || luge_system_call(SYS_rt_sigprocmask, -1, (long)page, 0, sizeof(uint64_t), 0,
				      0) != -EINVAL)
		return false;
	for (size_t i = 0; i < peek->size; i++)
		((char *)peek->to)[i] = ((const volatile char *)peek->from)[i];
	return true;
}

/* By the thread's id, since that of a process whose first thread has ended leads to no memory. */
void luge_os_peek(const struct luge_peek *peek, bool *is_done)
{
	const struct iovec to = { peek->to, peek->size };
	const struct iovec from = { (void *)peek->from, peek->size };
	const uint32_t ticket = luge_permits_enter();

	*is_done = false;
	if (luge_os_may(LUGE_CALLS_PEEK)) {
		const long tid = luge_system_call(SYS_gettid, 0, 0, 0, 0, 0, 0);
		const long size = luge_system_call(SYS_process_vm_readv, tid, (long)&to, 1,
						   (long)&from, 1, 0);

		*is_done = size == -ENOSYS ? check_and_copy(peek) : size == (long)peek->size;
	}
	luge_permits_leave(ticket);
}
