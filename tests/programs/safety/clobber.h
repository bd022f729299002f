/* Runs a scenario's body in one of two ways. With -DWITH_HANDLER: unpatched as a control, then
 * under a handler that overwrites all it may. Otherwise in a new thread under whatever recording
 * is on, so that it meets a first event and, if it is long, refills. */
#ifndef SAFETY_CLOBBER_H
#define SAFETY_CLOBBER_H

#include "handlers.h"
#include "machine.h"
#include "scenario.h"

#ifdef WITH_HANDLER
extern uint8_t luge_ends_with_avx;

static volatile long seen[4];

UNTRACED static void clobbering_handler(int32_t id, int kind)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

	__asm__ volatile("" : "+r"(frame));
	CHECK(frame % 16 == 0 && id > 0);
	seen[kind & 3]++;
	errno = EDOM;
	machine_clobber();
}

HELPER void exercise(void (*body)(void), long exits, long tails)
{
	body();
	__xray_set_handler(clobbering_handler);
	CHECK(__xray_patch() == PATCH_OK);
	body();
	CHECK(seen[ENTRY] == exits + tails);
	CHECK(seen[EXIT] + seen[TAIL] == exits + tails);
#if defined __x86_64__ || __clang_major__ >= 22 /* before, arm64 tail calls pass for exits */
	CHECK(seen[TAIL] == tails);
#endif
#ifdef __x86_64__
	/* Once more as a CPU with state beyond AVX does it, since that way works on all. */
	luge_ends_with_avx = 0;
	body();
#endif
}
#else
static long repeats = 10000;

UNTRACED static void *repeat(void *body)
{
	for (long i = 0; i < repeats; i++)
		((void (*)(void))body)();
	return NULL;
}

HELPER void exercise(void (*body)(void), long exits, long tails)
{
	join(spawn(repeat, (void *)body));
	dprintf(1, "events %ld\n", 2 * repeats * (exits + tails));
}
#endif

#endif
