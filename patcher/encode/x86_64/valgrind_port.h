/* The instructions that valgrind takes for a client request on x86_64. */
#ifndef LUGE_PATCHER_ENCODE_X86_64_VALGRIND_PORT_H
#define LUGE_PATCHER_ENCODE_X86_64_VALGRIND_PORT_H

#include <stdint.h>

/* The rotations add up to two full turns, so on a real CPU no register changes. */
static inline void luge_valgrind_send(const volatile uintptr_t *request)
{
	uintptr_t answer = 0;

	__asm__ volatile(
		"rolq $3, %%rdi\n\trolq $13, %%rdi\n\trolq $61, %%rdi\n\trolq $51, %%rdi\n\t"
		"xchgq %%rbx, %%rbx"
		: "+d"(answer)
		: "a"(request)
		: "cc", "memory");
}

#endif
