/* What is particular to Darwin on x86_64. A thread's slots are the words that hold its values of
 * the pthread keys. */
#ifndef LUGE_RUNTIME_PORT_DARWIN_X86_64_ABI_PORT_H
#define LUGE_RUNTIME_PORT_DARWIN_X86_64_ABI_PORT_H

#include <stdint.h>

/* Reads a slot as the trampolines would. */
static inline uintptr_t luge_thread_slot(uintptr_t index)
{
	uintptr_t value;

	__asm__ volatile("mov %%gs:(, %1, 8), %0" : "=r"(value) : "r"(index));
	return value;
}

/* An address at the same distance from the slots in every thread. The base of %gs cannot be read,
 * but the first slot is pthread_self(), whose structure holds them. */
static inline uintptr_t luge_thread_anchor(void)
{
	return luge_thread_slot(0);
}

#endif
