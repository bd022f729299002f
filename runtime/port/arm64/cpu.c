#include "runtime/port/cpu.h"

#include "abi_port.h"

uint8_t luge_has_sve;

void luge_cpu_init(void)
{
	luge_has_sve = luge_os_has_sve();
}

/* The architecture demands it. */
/* The read is too short to hide anything. */
bool luge_cpu_counter_overlaps(void)
{
	return false;
}

bool luge_cpu_counter_is_steady(void)
{
	return true;
}
