#include "../cpu.h"

const uint32_t cpu_macho_type = 0x0100000c;
const size_t cpu_page_size = 16384;
const struct timebase cpu_timebase = { 125, 3 }; /* 24 MHz, unlike qemu's counter */

/* Only a kernel can set tpidrro_el0, so each read of it becomes one of tpidr_el0. */
void cpu_adapt_code(void *code, size_t size)
{
	const uint32_t any_register = 0x1f;
	uint32_t *words = code;

	for (size_t i = 0; i < size / sizeof *words; i++)
		if ((words[i] & ~any_register) == 0xd53bd060)
			words[i] = 0xd53bd040 | (words[i] & any_register);
}

/* The loader's thread-local variables lie a little above tpidr_el0. Below them are two words, of
 * which glibc leaves the second unused: the slot for the address of errno. */
void **cpu_install_slots(void **storage, void *thread)
{
	(void)storage;
	(void)thread;
	return (void **)__builtin_thread_pointer();
}

/* Apple passes every variadic argument on the stack, so none is left in registers. */
void cpu_adapt_variadic(va_list *list)
{
	list->__gr_offs = 0;
	list->__vr_offs = 0;
}

/* Apple's is a plain pointer to them. */
void cpu_import_list(va_list *list, void *darwin_list)
{
	list->__stack = darwin_list;
	cpu_adapt_variadic(list);
}
