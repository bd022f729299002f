#include "runtime/port/cpu.h"

#include <cpuid.h>

/* x87, SSE, AVX, the three parts of AVX-512, and the registers of APX. */
#define SAVED_STATE 0x800e7U
#define UP_TO_AVX 7U

uint32_t luge_saved_state;
uint32_t luge_enabled_state;
uint8_t luge_knows_state_in_use;
uint8_t luge_ends_with_avx;

/* The first AVX-512 had masks of 16 bits, and lacks the kmovq that preserve.S uses. */
static bool has_narrow_masks(void)
{
	unsigned a, b, c, d;

	__cpuid_count(7, 0, a, b, c, d);
	return b & bit_AVX512F && !(b & bit_AVX512BW);
}

void luge_cpu_init(void)
{
	unsigned a, b, c, d;

	__cpuid(1, a, b, c, d);
	if (!(c & bit_OSXSAVE))
		return;
	__asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));

	const bool has_avx = a & 4;

	luge_enabled_state = a;
	/* All parts are asked for, since Darwin turns AVX-512 on only at its first use. xsave skips
	 * those that are off. */
	luge_saved_state = SAVED_STATE;
	__cpuid_count(0xd, 0, a, b, c, d);
	luge_ends_with_avx = has_avx && (a & SAVED_STATE) == UP_TO_AVX;
	__cpuid_count(0xd, 1, a, b, c, d);
	luge_knows_state_in_use = a >> 2 & 1 && has_avx && !has_narrow_masks();
}

/* As measured on AMD's Zen 3, which does, and on Intel's Xeons, which do not. */
bool luge_cpu_counter_overlaps(void)
{
	unsigned a, b, c, d;

	__cpuid(0, a, b, c, d);
	return b == signature_AMD_ebx;
}

bool luge_cpu_counter_is_steady(void)
{
	unsigned a, b, c, d;

	return __get_cpuid(0x80000007, &a, &b, &c, &d) && d >> 8 & 1;
}
