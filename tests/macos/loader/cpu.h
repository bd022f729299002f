/* What differs between the CPUs, each in its folder. */
#ifndef LOADER_CPU_H
#define LOADER_CPU_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

extern const uint32_t cpu_macho_type;
extern const size_t cpu_page_size;

/* A tick of the Mach clock is numerator / denominator nanoseconds. */
extern const struct timebase {
	uint32_t numerator, denominator;
} cpu_timebase;

static inline uint64_t mach_units(uint64_t ns)
{
	return ns * cpu_timebase.denominator / cpu_timebase.numerator;
}

/* Changes what Linux cannot run as it is. */
void cpu_adapt_code(void *code, size_t size);

/* Makes the thread pointer lead to slots that include `storage`, a thread-local array inside
 * `thread`. Returns the address of slot 0. */
void **cpu_install_slots(void **storage, void *thread);

/* After va_start(), for a function that Mach-O code has called. */
void cpu_adapt_variadic(va_list *list);

/* For a va_list that Mach-O code has passed. */
void cpu_import_list(va_list *list, void *darwin_list);

/* Calls tlv_address(), keeping the registers that compilers expect it to. */
void cpu_tlv_thunk(void);

#endif
