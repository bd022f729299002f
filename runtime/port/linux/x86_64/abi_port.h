/* What is particular to Linux on x86_64. */
#ifndef LUGE_RUNTIME_PORT_LINUX_X86_64_ABI_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_X86_64_ABI_PORT_H

#define LUGE_OS_CALLS_KEEP_VECTORS true

#define LUGE_OS_PAGE_SIZE_VARIES false

/* Without the C library, so that it touches neither errno nor a vector register. */
static inline long luge_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

#endif
