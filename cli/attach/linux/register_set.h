/* Reading and writing a stopped thread's registers, by sets such as NT_PRSTATUS. */
#ifndef LUGE_CLI_ATTACH_LINUX_REGISTER_SET_H
#define LUGE_CLI_ATTACH_LINUX_REGISTER_SET_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Returns how much of `room` it has filled: 0 on failure. */
static inline size_t register_set_read(pid_t tid, unsigned set, void *bytes, size_t room)
{
	struct iovec part = { bytes, room };

	return ptrace(PTRACE_GETREGSET, tid, (uintptr_t)set, &part) ? 0 : part.iov_len;
}

static inline bool register_set_write(pid_t tid, unsigned set, const void *bytes, size_t size)
{
	struct iovec part = { (void *)bytes, size };

	return !ptrace(PTRACE_SETREGSET, tid, (uintptr_t)set, &part);
}

#endif
