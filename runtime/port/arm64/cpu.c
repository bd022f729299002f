#include "runtime/port/cpu.h"

#include "abi_port.h"
#include "runtime/port/arm64/vector_features.h"

uint8_t luge_vector_features;

void luge_cpu_init(void)
{
	luge_vector_features =
		(uint8_t)(luge_os_has_sve() << LUGE_HAS_SVE | luge_os_has_sme() << LUGE_HAS_SME |
			  luge_os_has_sme2() << LUGE_HAS_SME2 |
			  luge_os_has_fa64() << LUGE_HAS_FA64);
}

/* The read is too short to hide anything. */
bool luge_cpu_counter_overlaps(void)
{
	return false;
}

/* The architecture demands it. */
bool luge_cpu_counter_is_steady(void)
{
	return true;
}
