/* Traced calls in SME's streaming mode and with ZA in use: PROGRAM recording|handler. */
#include "safety/check.h"

#include <arm_sme.h>
#include <luge_xray.h>

#pragma clang attribute push(__attribute__((target("sme"))), apply_to = function)

enum { STREAMING = 1, ZA = 2, MOST_LANES = 64 };

HELPER uint64_t mode(void) __arm_streaming_compatible __arm_agnostic("sme_za_state")
{
	uint64_t svcr;

	__asm__ volatile("mrs %0, svcr" : "=r"(svcr));
	return svcr;
}

static long wrong_modes;

TRACED svuint32_t add_one(svbool_t lanes, svuint32_t sums) __arm_streaming
{
	wrong_modes += !(mode() & STREAMING);
	return svadd_m(lanes, sums, 1);
}

TRACED void add_one_to_tile(void) __arm_streaming __arm_inout("za")
{
	wrong_modes += mode() != (STREAMING | ZA);
	svaddha_za32_m(0, svptrue_b32(), svptrue_b32(), svdup_u32(1));
	svaddha_za32_m(3, svptrue_b32(), svptrue_b32(), svdup_u32(1));
}

TRACED void add_outside_streaming(void) __arm_inout("za")
{
	wrong_modes += mode() != ZA;
}

LEAF(ordinary)

/* Every lane but the last counts the calls. */
__arm_locally_streaming UNTRACED TRACED static void check_vectors(void)
{
	const uint64_t count = svcntw();
	uint32_t lanes[MOST_LANES];
	svuint32_t sums = svindex_u32(0, 1);

	for (long i = 0; i < MANY; i++)
		sums = add_one(svwhilelt_b32((uint64_t)0, count - 1), sums);
	svst1(svptrue_b32(), lanes, sums);
	for (uint64_t i = 0; i < count; i++)
		CHECK(lanes[i] == i + (i < count - 1 ? MANY : 0));
}

/* Tile 0 has the first row of ZA, and tile 3 the last. */
__arm_new("za") __arm_locally_streaming UNTRACED TRACED static void check_tiles(void)
{
	const uint32_t count = (uint32_t)svcntw();
	uint32_t first[MOST_LANES];
	uint32_t last[MOST_LANES];

	for (long i = 0; i < MANY / 5; i++) {
		add_one_to_tile();
		add_outside_streaming();
		ordinary(i); /* for which the compiler arranges a lazy save of its own */
	}
	for (uint32_t row = 0; row < count; row++) {
		svst1_hor_za32(0, row, svptrue_b32(), first);
		svst1_hor_za32(3, row, svptrue_b32(), last);
		for (uint32_t i = 0; i < count; i++)
			CHECK(first[i] == MANY / 5 && last[i] == MANY / 5);
	}
}

static long heard;

__arm_new("za") UNTRACED TRACED static void spoil_za(void)
{
	svzero_za();
	/* Otherwise clang 22 calls __arm_tpidr2_save() without saving the return address. */
	__asm__ volatile("" ::: "x30");
}

UNTRACED static void handler(int32_t id, enum XRayEntryType type)
{
	(void)id;
	(void)type;
	CHECK(!(mode() & STREAMING));
	if (heard++ % 5 == 0)
		spoil_za();
}

UNTRACED int main(int argc, char **argv)
{
	const bool has_handler = argc > 1 && !strcmp(argv[1], "handler");

	if (has_handler)
		CHECK(__xray_set_handler(handler) && __xray_patch() == SUCCESS);
	check_vectors();
	check_tiles();
	CHECK(!wrong_modes && !mode());
	CHECK(!has_handler || heard == 2 * (MANY + MANY / 5 * 3));
	return 0;
}

#pragma clang attribute pop
