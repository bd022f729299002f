/* What is particular to Linux on arm64. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ARM64_ABI_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ARM64_ABI_PORT_H

#include <stdbool.h>
#include <sys/auxv.h>

static inline bool luge_os_has_sve(void)
{
	return getauxval(AT_HWCAP) & HWCAP_SVE;
}

/* Older headers lack the names HWCAP2_SME, HWCAP2_SME2 and HWCAP2_SME_FA64. */
static inline bool luge_os_has_sme(void)
{
	return getauxval(AT_HWCAP2) >> 23 & 1;
}

static inline bool luge_os_has_sme2(void)
{
	return getauxval(AT_HWCAP2) >> 37 & 1;
}

static inline bool luge_os_has_fa64(void)
{
	return getauxval(AT_HWCAP2) >> 30 & 1;
}

/* The kernel discards SVE state at each call. */
#define LUGE_OS_CALLS_KEEP_VECTORS false

#define LUGE_OS_PAGE_SIZE_VARIES true

/* Without the C library, so that it does not touch errno. */
static inline long luge_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

#endif
