/* The instructions that valgrind takes for a client request on arm64. */
#ifndef LUGE_PATCHER_ENCODE_ARM64_VALGRIND_PORT_H
#define LUGE_PATCHER_ENCODE_ARM64_VALGRIND_PORT_H

#include <stdint.h>

/* The rotations add up to two full turns, so on a real CPU no register changes. */
static inline void luge_valgrind_send(const volatile uintptr_t *request)
{
	register uintptr_t answer __asm__("x3") = 0;
	register const volatile uintptr_t *words __asm__("x4") = request;

	__asm__ volatile("ror x12, x12, #3\n\tror x12, x12, #13\n\t"
			 "ror x12, x12, #51\n\tror x12, x12, #61\n\t"
			 "orr x10, x10, x10"
			 : "+r"(answer)
			 : "r"(words)
			 : "memory");
}

#endif
