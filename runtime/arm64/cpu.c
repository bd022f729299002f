#include "runtime/cpu.h"

#include "sve.h"

intptr_t luge_local_offset;
uint8_t luge_has_sve;

void luge_entry_trampoline(void);
void luge_exit_trampoline(void);
void luge_general_trampoline(void);

void luge_cpu_init(void)
{
	luge_has_sve = luge_os_has_sve();
}

int luge_cpu_link(intptr_t local_offset, struct luge_targets *trampolines)
{
	luge_local_offset = local_offset;
	*trampolines = (struct luge_targets){ .entry = (uintptr_t)luge_entry_trampoline,
					      .exit = (uintptr_t)luge_exit_trampoline,
					      .general = (uintptr_t)luge_general_trampoline };
	return 0;
}

/* The architecture demands it. */
bool luge_cpu_counter_is_steady(void)
{
	return true;
}
