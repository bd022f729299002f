/* What is particular to Darwin on arm64. A thread's slots are the words that hold its values of the
 * pthread keys. */
#ifndef LUGE_RUNTIME_PORT_DARWIN_ARM64_ABI_PORT_H
#define LUGE_RUNTIME_PORT_DARWIN_ARM64_ABI_PORT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/sysctl.h>

/* Apple's CPUs have it only in streaming mode. */
static inline bool luge_os_has_sve(void)
{
	return false;
}

static inline bool luge_sysctl_is_set(const char *name)
{
	int value = 0;
	size_t size = sizeof value;

	return !sysctlbyname(name, &value, &size, NULL, 0) && value;
}

static inline bool luge_os_has_sme(void)
{
	return luge_sysctl_is_set("hw.optional.arm.FEAT_SME");
}

static inline bool luge_os_has_sme2(void)
{
	return luge_sysctl_is_set("hw.optional.arm.FEAT_SME2");
}

/* Apple's CPUs lack it. */
static inline bool luge_os_has_fa64(void)
{
	return false;
}

/* An address at the same distance from the slots in every thread: here, their own. Before macOS 12
 * the register also held the number of the core. */
static inline uintptr_t luge_thread_anchor(void)
{
	uintptr_t slots;

	__asm__("mrs %0, tpidrro_el0" : "=r"(slots));
	return slots;
}

/* Reads a slot as the trampolines would. */
static inline uintptr_t luge_thread_slot(uintptr_t index)
{
	return ((const volatile uintptr_t *)luge_thread_anchor())[index];
}

#endif
