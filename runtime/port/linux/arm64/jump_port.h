/* Where the C library keeps the stack pointer in a jmp_buf on arm64. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ARM64_JUMP_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ARM64_JUMP_PORT_H

#include <stdint.h>

/* The stack pointer of the function's caller. Here clang's __builtin_dwarf_cfa gives the frame
 * pointer, which is lower. */
#ifdef __clang__
#define LUGE_CALLERS_STACK_POINTER() ((uintptr_t)__builtin_sponentry())
#else
#define LUGE_CALLERS_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* How far below that the function's own is as it begins. */
#define LUGE_RETURN_ADDRESS_SIZE 0

/* glibc's is still xored with a key of the process's. */
static inline uintptr_t luge_jump_stack_word(const void *buffer)
{
	return ((const uint64_t *)buffer)[13];
}

#endif
