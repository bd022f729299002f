/* Where the C library keeps the stack pointer in a jmp_buf on x86_64. */
#ifndef LUGE_RUNTIME_PORT_LINUX_X86_64_JUMP_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_X86_64_JUMP_PORT_H

#include "runtime/port/linux/libc.h"

#include <stdint.h>

#define LUGE_CALLERS_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())

/* How far below that the function's own is as it begins. */
#define LUGE_RETURN_ADDRESS_SIZE 8

/* glibc's is still xored with a key of the process's. */
static inline uintptr_t luge_jump_stack_word(const void *buffer)
{
	const uint64_t word = ((const uint64_t *)buffer)[6];

	return luge_libc_is_musl() ? word : word >> 17 | word << 47;
}

#endif
