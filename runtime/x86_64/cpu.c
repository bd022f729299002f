#include "runtime/cpu.h"

#include "patcher/code.h"

#include <cpuid.h>

/* x87, SSE, AVX, the three parts of AVX-512, and the registers of APX. */
#define SAVED_STATE 0x800e7U

uint32_t luge_saved_state;
uint32_t luge_enabled_state;
uint8_t luge_knows_state_in_use;

/* In trampolines.S. */
extern const uint8_t luge_trampolines[];
extern const uint8_t luge_trampolines_end[];
extern const int32_t luge_local_sites[4];

/* The first AVX-512 had masks of 16 bits, and lacks the instruction that preserve.S moves them by.
 */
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
	/* The CPU skips the parts that are off, and Darwin turns AVX-512 on only at its first use.
	 */
	luge_saved_state = SAVED_STATE;
	__cpuid_count(0xd, 1, a, b, c, d);
	luge_knows_state_in_use = a >> 2 & 1 && has_avx && !has_narrow_masks();
}

/* A library learns its TLS offset only when it is loaded, and fetching that would cost the fast
 * path a register. So it is added here to the 32-bit displacement of each instruction that names a
 * field of struct luge_local. Nothing runs the trampolines yet. */
int luge_cpu_link(intptr_t local_offset, struct luge_targets *trampolines)
{
	const uintptr_t start = (uintptr_t)luge_trampolines;
	const uintptr_t step = LUGE_X86_64_GENERAL_STEP;
	struct luge_code_window window;
	const int error = luge_code_open(
		&window, (struct luge_range){ start, (uintptr_t)luge_trampolines_end }, false);

	if (error)
		return error;
	for (size_t i = 0; i < sizeof luge_local_sites / sizeof *luge_local_sites; i++) {
		uint8_t *site = luge_code_at(&window, start + (uintptr_t)luge_local_sites[i] - 4);
		int32_t displacement;

		memcpy(&displacement, site, sizeof displacement);
		displacement += (int32_t)local_offset;
		memcpy(site, &displacement, sizeof displacement);
	}
	*trampolines = (struct luge_targets){ .entry = start + step,
					      .exit = start + 3 * step,
					      .general = start };
	return luge_code_close(&window);
}

bool luge_cpu_counter_is_steady(void)
{
	unsigned a, b, c, d;

	return __get_cpuid(0x80000007, &a, &b, &c, &d) && d >> 8 & 1;
}
