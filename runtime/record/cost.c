#include "runtime/record/cost.h"

#include "common/clock.h"
#include "runtime/base/clock.h"
#include "runtime/record/switching.h"

enum {
	CALLS = 128,
	ROUNDS = 3,
	WORDS = CALLS * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS),
};

/* Runs the real trampolines into a buffer of its own. The guard has put the thread's cursor away,
 * so the field is free to use. */
static uint64_t time_fast_route(void (*probe)(void))
{
	static uint32_t records[WORDS];
	struct luge_local *local = luge_os_local();
	const uint64_t start = luge_monotonic_ns();

	local->cursor = (uint64_t)(uintptr_t)records << 16 | (CURSOR_ROOM + WORDS);
	local->fast_epoch = (uint32_t)(luge_cpu_counter() >> 32) ^ luge_hot.generation;
	for (int i = 0; i < CALLS; i++)
		probe();
	local->cursor = 0;
	local->fast_epoch = 0;
	return luge_monotonic_ns() - start;
}

static uint64_t time_clock(void)
{
	const uint64_t start = luge_monotonic_ns();

	for (int i = 0; i < 2 * CALLS; i++)
		luge_clock_ticks();
	return luge_monotonic_ns() - start;
}

uint32_t luge_event_cost_ps(const struct luge_sink *sink)
{
	const bool has_counter = luge_clock.source == LUGE_CLOCK_COUNTER;
	const struct luge_trampolines *trampolines = luge_switching_trampolines();
	uint64_t best = UINT32_MAX;

	if (!trampolines)
		return 0;
	for (int round = 0; round < ROUNDS; round++) {
		const uint64_t ns =
			has_counter ? time_fast_route(trampolines->probe) : time_clock();
		const uint64_t ps = ns * 1000 / CALLS / 2;

		best = ps < best ? ps : best;
	}
	return (uint32_t)(has_counter ? best * sink->relative_cost : best);
}
