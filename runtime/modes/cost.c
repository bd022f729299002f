#include "runtime/modes/cost.h"

#include "common/new_trace.h"
#include "runtime/clock.h"
#include "runtime/engine.h"

enum {
	CALLS = 128,
	ROUNDS = 3,
	WORDS = CALLS * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS),
	/* The general route does about this many times the fast one's work. */
	GENERAL_ROUTE_FACTOR = 2,
};

/* Runs the real trampolines into a buffer of its own. The engine's holder is quiet, so its cursor
 * is free to borrow. */
static uint64_t time_fast_route(void)
{
	static uint32_t records[WORDS];
	struct luge_local *local = luge_os_local();
	const uint64_t start = luge_monotonic_ns();

	local->cursor = (uint64_t)(uintptr_t)records << 16 | (CURSOR_ROOM + WORDS);
	local->fast_epoch = (uint32_t)(luge_cpu_counter() >> 32) ^ luge_hot.generation;
	for (int i = 0; i < CALLS; i++)
		luge_cpu_probe();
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

uint32_t luge_event_cost_ps(const struct luge_options *options)
{
	const bool has_counter = luge_clock_source == LUGE_CLOCK_COUNTER;
	const struct luge_targets *trampolines;
	uint64_t best = UINT32_MAX;

	if (luge_engine_trampolines(&trampolines))
		return 0;
	for (int round = 0; round < ROUNDS; round++) {
		const uint64_t ps =
			(has_counter ? time_fast_route() : time_clock()) * 1000 / CALLS / 2;

		best = ps < best ? ps : best;
	}
	return (uint32_t)(has_counter && options->profile ? best * GENERAL_ROUTE_FACTOR : best);
}
